"""Tables as people save them. Cells stay text, exactly as typed: what they mean is for the caller to say."""

import codecs
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from solver.errors import InputError

DELIMITERS = "\t,;|"
HEADER_WITHIN = 50
"""Lines. Whatever stands above the header is a title."""
MOST_LISTED = 10
LONGEST_CELL = 10_000_000

QUOTED = re.compile(r'"(?:[^"]|"")*+"')

IsHeader = Callable[[list[str]], bool]


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]
    """By the `key_of` their headings."""


@dataclass(frozen=True)
class Table:
    keys: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    keys: list[str]
    is_spaced: bool
    """Whether a space follows each delimiter, and so belongs to it."""

    def split(self, line: str) -> list[str]:
        cells = line.rstrip("\r\n").split(self.delimiter)
        return [cell.lstrip(" ") for cell in cells] if self.is_spaced else cells


class NoHeader(InputError):
    """No line has the headings that the caller needs. It knows best what to advise."""


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def read_table(content: bytes, is_header: IsHeader) -> Table:
    """Read delimited text or JSON Lines. `is_header` is given the keys of a line that may be the header."""
    text = decoded(content)
    if not text.strip():
        raise InputError("The file is empty.")
    return _from_json(text, is_header) if re.match(r'[\s\[]*\{\s*"', text) else _delimited(text, is_header)


def decoded(content: bytes) -> str:
    """UTF-8, UTF-16 or, failing those, Windows-1252."""
    encoding = json.detect_encoding(content)
    # A file that is UTF-8 but for one damaged byte would turn to nonsense as Windows-1252.
    is_legacy = encoding == "utf-8" and content.decode(errors="ignore").isascii()
    try:
        text = content.decode("cp1252" if is_legacy else encoding)
    except UnicodeDecodeError as error:
        line = codecs.decode(content[: error.start], encoding, "replace").count("\n") + 1
        raise InputError(f"Line {line} is not readable as text. Save the file as CSV in UTF-8.") from None
    if "\0" in text:
        raise InputError("The file is not plain text. Save it as CSV in UTF-8.")
    return text


def refuse_rows(faults: Sequence[tuple[int, str]], fix: str) -> None:
    """Raise InputError if there are any faults. Each is a line, with a predicate such as "has no label"."""
    if faults:
        listed = [f"Line {line} {fault}." for line, fault in faults[:MOST_LISTED]]
        rest = [f"There are {len(faults):,} bad rows in all."] if len(faults) > MOST_LISTED else []
        raise InputError(" ".join([*listed, *rest, fix]))


def _delimited(text: str, is_header: IsHeader) -> Table:
    lines = io.StringIO(text, newline="").readlines()
    header = _header(lines, is_header)
    if repeated := [key for key, count in Counter(header.keys).items() if key and count > 1]:
        raise InputError(
            f'Line {header.line} has the heading "{repeated[0]}" twice. Rename one of the columns.'
        )
    records = [(line, cells) for line, cells in _records(lines, header) if any(map(str.strip, cells))]
    keys = header.keys[: max(at for at, key in enumerate(header.keys) if key) + 1]
    _require_width(records, len(keys))
    rows = [_row(line, cells, keys) for line, cells in records if not _repeats(cells, header.keys)]
    return Table(keys, rows)


def _require_width(records: list[tuple[int, list[str]]], width: int) -> None:
    wide = [(line, cells) for line, cells in records if any(map(str.strip, cells[width:]))]
    refuse_rows(
        [(line, f"has {len(cells)} cells, but the header has {width}") for line, cells in wide],
        "Put double quotes around any cell that holds the separator.",
    )


def _row(line: int, cells: list[str], keys: list[str]) -> Row:
    return Row(line, dict.fromkeys(keys, "") | dict(zip(keys, cells, strict=False)))


def _repeats(cells: list[str], keys: list[str]) -> bool:
    """Files that were joined end to end have their header again."""
    return key_of(cells[0]) == keys[0] and list(map(key_of, cells)) == keys


def _header(lines: list[str], is_header: IsHeader) -> _Header:
    for at, line in islice(enumerate(lines, 1), HEADER_WITHIN):
        for delimiter in sorted(DELIMITERS, key=lambda delimiter: delimiter not in line):
            with suppress(csv.Error):
                cells = next(csv.reader([line], delimiter=delimiter), [])
                if any(keys := list(map(key_of, cells))) and is_header(keys):
                    return _Header(at, delimiter, keys, _is_spaced(cells))
    raise NoHeader(f'The file starts with "{next(filter(str.strip, lines)).strip()[:80]}".')


def _is_spaced(headings: list[str]) -> bool:
    return len(headings) > 1 and all(each.startswith(" ") for each in headings[1:]) and headings[0][:1] != " "


def _records(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each record with its first line."""
    csv.field_size_limit(LONGEST_CELL)
    at, is_literal = header.line, header.delimiter == "\t" and _knows_no_quoting(lines, header)
    while at < len(lines):
        cells, used = (header.split(lines[at]), 1) if is_literal else _record(lines, at, header)
        yield at + 1, cells
        at += used


def _knows_no_quoting(lines: list[str], header: _Header) -> bool:
    """As with many tab-separated files: every line is a row, and some quote is bare, as no writer would leave it."""
    rows = [header.split(line) for line in lines[header.line :] if line.strip()]
    if any(len(cells) != len(header.keys) for cells in rows):
        return False
    return any('"' in cell and not QUOTED.fullmatch(cell) for cells in rows for cell in cells)


def _record(lines: list[str], at: int, header: _Header) -> tuple[list[str], int]:
    """The cells, and how many lines they take. A stray quote must not swallow the rows that follow it."""
    bare, rest = header.split(lines[at]), (lines[row] for row in range(at, len(lines)))
    reader = csv.reader(rest, delimiter=header.delimiter, skipinitialspace=header.is_spaced, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return bare, 1
    return (bare, 1) if len(cells) != len(header.keys) == len(bare) else (cells, reader.line_num)


def _from_json(text: str, is_header: IsHeader) -> Table:
    if text.lstrip().startswith("["):
        raise InputError("The file is one JSON array. Save it as JSON Lines, with one object on each line.")
    lines = [(at, line) for at, line in enumerate(io.StringIO(text, newline=None), 1) if line.strip()]
    parsed = [(at, _object(line)) for at, line in lines]
    refuse_rows(
        [(at, "is not a JSON object") for at, values in parsed if values is None],
        "JSON Lines has one whole object on each line.",
    )
    rows = [(at, values) for at, values in parsed if values]
    keys = list({key: None for _, values in rows for key in values})
    if not is_header(keys):
        raise NoHeader(f"The file's keys are {', '.join(keys[:MOST_LISTED])}.")
    return Table(keys, [Row(at, dict.fromkeys(keys, "") | values) for at, values in rows])


def _object(line: str) -> dict[str, str] | None:
    try:
        values = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return {key_of(key): _cell(value) for key, value in values.items()} if isinstance(values, dict) else None


def _cell(value: object) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
