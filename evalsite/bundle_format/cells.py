"""Records as CSV, and back. No text can become a spreadsheet's formula, and each is recovered exactly."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import cache
from operator import call
from typing import IO, Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from adjudication.choices import UNUSABLE, Choice
from evalsite.batching import batched
from evalsite.bundle_format.canonical import moment
from evalsite.bundle_format.layout import Row, Table
from solver.errors import InputError

LONGEST_CELL = 2**31 - 1
ROWS_AT_ONCE = 100
NO_CLASS = "none"
HARMLESS = re.compile(r"[A-Za-z0-9][^;,\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]*|")
"""Other text is written as a JSON string, which starts with a quotation mark and holds no separator."""
_as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


@dataclass(frozen=True)
class Codec:
    expected: str
    write: Callable[[Any], Any]
    read: Callable[[str], Any]


def table_bytes(table: Table[Row], rows: Iterable[Row]) -> Iterator[bytes]:
    yield header_bytes(table)
    yield from (row_bytes(table, batch) for batch in batched(rows, ROWS_AT_ONCE))


def header_bytes(table: Table[Row]) -> bytes:
    return _csv([_codecs(table.record)])


def row_bytes(table: Table[Row], rows: Iterable[Row]) -> bytes:
    writes = [codec.write for codec in _codecs(table.record).values()]
    return _csv(map(call, writes, row) for row in rows)


def read_table(table: Table[Row], file: IO[bytes]) -> Iterator[Row]:
    """Raises InputError, naming the line and the column, at the first cell that cannot be read."""
    csv.field_size_limit(LONGEST_CELL)
    lines = csv.reader(_lines(table.path, file), strict=True)
    try:
        header = next(lines, [])
        columns = _columns(table, header)
        for cells in lines:
            place = f"{table.path}, line {lines.line_num}"
            if len(cells) != len(header):
                raise malformed(place, f"there are {len(cells)} cells for {len(header)} columns")
            yield tuple.__new__(table.record, _values(place, columns, cells))
    except csv.Error as error:
        raise malformed(f"{table.path}, line {lines.line_num}", str(error)) from None


class Malformed(InputError):
    """It is a bundle, but a damaged one."""


def malformed(place: str, fault: str) -> Malformed:
    return Malformed(f"{place}: {fault}. Get the bundle again from whoever exported it.")


def _csv(rows: Iterable[Iterable[Any]]) -> bytes:
    """Half a character can only be inside a JSON string, where this escape is JSON's own."""
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue().encode(errors="backslashreplace")


def _lines(path: str, file: IO[bytes]) -> Iterator[str]:
    for number, line in enumerate(file, 1):
        try:
            yield line.decode("utf-8-sig" if number == 1 else "utf-8")
        except UnicodeDecodeError:
            raise malformed(f"{path}, line {number}", "it is not UTF-8") from None


def _columns(table: Table[Row], header: list[str]) -> list[tuple[str, int, Codec]]:
    codecs = _codecs(table.record)
    for name in codecs:
        if (count := header.count(name)) != 1:
            raise malformed(
                f"{table.path}, line 1, column {name}", "it is repeated" if count else "it is missing"
            )
    return [(name, header.index(name), codec) for name, codec in codecs.items()]


def _values(place: str, columns: list[tuple[str, int, Codec]], cells: list[str]) -> list[Any]:
    values = []
    for name, position, codec in columns:
        try:
            values.append(codec.read(cells[position]))
        except (ValueError, KeyError, OverflowError, RecursionError):
            fault = f"{cells[position][:40]!r} is not {codec.expected}"
            raise malformed(f"{place}, column {name}", fault) from None
    return values


@cache
def _codecs(record: type) -> dict[str, Codec]:
    return {name: _codec(kind) for name, kind in get_type_hints(record).items()}


def _codec(kind: Any) -> Codec:
    for plain, codec in PLAIN.items():
        if kind == plain:
            return codec
        if kind == plain | None:
            return _optional(codec)
    if isinstance(kind, type) and issubclass(kind, StrEnum):
        return Codec(f"one of {', '.join(kind)}", str, kind)
    return _structured(TypeAdapter(kind))


def _optional(codec: Codec) -> Codec:
    return Codec(
        f"empty or {codec.expected}",
        lambda value: "" if value is None else codec.write(value),
        lambda cell: codec.read(cell) if cell else None,
    )


def _structured(shape: TypeAdapter[Any]) -> Codec:
    def read(cell: str) -> Any:
        value = json.loads(cell) if cell else None
        try:
            shape.validate_python(value, strict=True)
        except ValidationError as error:
            raise ValueError from error
        return value

    return Codec("JSON of this column's shape", lambda value: "" if value is None else _json(value), read)


def _json(value: Any) -> str:
    """Where a spreadsheet splits at semicolons, it does so inside quoted cells too."""
    return _as_json(value).replace(";", r"\u003b")


def _write_text(text: str) -> str:
    return text if HARMLESS.fullmatch(text) else _json(text).replace(",", r"\u002c")


def _read_text(cell: str) -> str:
    return str(json.loads(cell)) if cell.startswith('"') else cell


def _read_whole(cell: str) -> int:
    if abs(number := int(cell)) >= 2**63:
        raise OverflowError
    return number


def _read_number(cell: str) -> float:
    if (number := float(cell)) != number:
        raise ValueError
    return number


def _read_moment(cell: str) -> datetime:
    if (at := datetime.fromisoformat(cell)).tzinfo is None:
        raise ValueError
    return at.astimezone(UTC)


def _read_choice(cell: str) -> Choice:
    return None if cell == NO_CLASS else UNUSABLE if cell == UNUSABLE else _read_whole(cell)


PLAIN: dict[Any, Codec] = {
    str: Codec("text", _write_text, _read_text),
    int: Codec("a whole number", int, _read_whole),
    float: Codec("a number", float, _read_number),
    bool: Codec("true or false", ("false", "true").__getitem__, {"false": False, "true": True}.__getitem__),
    datetime: Codec("a time with its zone", moment, _read_moment),
    Choice: Codec(
        "a class index, unusable or none", lambda choice: NO_CLASS if choice is None else choice, _read_choice
    ),
}
