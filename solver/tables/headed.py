"""A table whose columns are known by their headings, read whole."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO

from solver.errors import InputError
from solver.limits import limits_in_force
from solver.tables.delimited import Delimited
from solver.tables.json_lines import OPENING, objects_in
from solver.tables.sheet import MOST_LISTED, IsHeader, Record, Sheet, find_header, refuse_rows, repeats
from solver.tables.sources import sheets_in
from solver.tables.text import Source, opened


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By the `key_of` their headings."""


@dataclass(frozen=True)
class Table:
    keys: list[str]
    rows: list[Row]


class NoHeader(InputError):
    """No line has the headings that the caller needs. It knows best what to advise."""

    def __init__(self, message: str, keys: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.keys = list(keys)
        """Those of the line that is most like a header."""


def read_table(source: Source, is_header: IsHeader) -> Table:
    """Read delimited text, an xlsx workbook or JSON Lines."""
    with opened(source) as file:
        _require_small(file)
        sheets = sheets_in(file)
        if isinstance(text := sheets[0], Delimited) and _is_json(text):
            return _from_json(text, is_header)
        if (found := find_header(sheets, is_header)) is None:
            raise _no_header(sheets)
        return _below(*found)


def require_distinct(header: Record) -> None:
    if repeated := [key for key, count in Counter(header.keys).items() if key and count > 1]:
        raise InputError(
            f'Line {header.line} has the heading "{repeated[0]}" twice. Rename one of the columns.'
        )


def _require_small(file: IO[bytes]) -> None:
    limits_in_force().require("tensor_bytes", file.seek(0, io.SEEK_END), "The table's size, in bytes,")


def _below(sheet: Sheet, header: Record) -> Table:
    require_distinct(header)
    _, *records = sheet.records(header)
    keys = header.keys[: header.width]
    # In a workbook no cell can have run over into the next, so a note beside the table is harmless.
    wide = [record for record in records if sheet.separator and record.width > len(keys)]
    refuse_rows(
        [(record.line, f"has {len(record.cells)} cells, but the header has {len(keys)}") for record in wide],
        "Put double quotes around any cell that holds the separator.",
    )
    rows = [_row(record, keys) for record in records if not repeats(record, keys)]
    return Table(keys, [row for row in rows if any(map(str.strip, row.cells.values()))])


def _row(record: Record, keys: list[str]) -> Row:
    return Row(record.line, dict.fromkeys(keys, "") | dict(zip(keys, record.cells, strict=False)))


def _no_header(sheets: Sequence[Sheet]) -> NoHeader:
    first = (sheets[0].separator or ", ").join(sheets[0].top[0].cells).strip()
    widths = [(sheet, *Counter(record.width for record in sheet.top).most_common(1)[0]) for sheet in sheets]
    sheet, usual, _ = max(widths, key=lambda each: (each[1] > 1, each[2]))
    header = next(record for record in sheet.top if record.width == usual)
    return NoHeader(f'The file starts with "{first[:80]}".', header.keys[:usual])


def _is_json(text: Delimited) -> bool:
    return OPENING.match("".join(line for _, line in text.first_lines[:3])) is not None


def _from_json(text: Delimited, is_header: IsHeader) -> Table:
    rows = objects_in(text.lines())
    keys = list({key: None for _, values in rows for key in values})
    if not is_header(keys):
        raise NoHeader(f"The file's keys are {', '.join(keys[:MOST_LISTED])}.", keys)
    return Table(keys, [Row(at, dict.fromkeys(keys, "") | values) for at, values in rows])
