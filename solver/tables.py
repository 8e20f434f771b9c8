"""Tables as people save them. Cells stay text, exactly as typed: what they mean is for the caller to say."""

import codecs
import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from solver.errors import InputError

DELIMITERS = "\t,;|"
HEADER_WITHIN = 50
"""Lines. Whatever stands above the header is a title."""
MOST_LISTED = 10
LONGEST_CELL = 10_000_000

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
    at, delimiter, keys = _header(lines, is_header)
    records = _records(lines[at + 1 :], delimiter, at + 1, len(keys))
    if repeated := [key for key, count in Counter(keys).items() if key and count > 1]:
        raise InputError(f'Line {at + 1} has the heading "{repeated[0]}" twice. Rename one of the columns.')
    rows = [(line, cells) for line, cells in records if any(map(str.strip, cells))]
    width = max(at for at, key in enumerate(keys) if key) + 1
    refuse_rows(
        [
            (line, f"has {len(cells)} cells, but the header has {width}")
            for line, cells in rows
            if any(map(str.strip, cells[width:]))
        ],
        "Put double quotes around any cell that holds the separator.",
    )
    padded = [(line, [*cells, *[""] * width][:width]) for line, cells in rows if not _repeats(cells, keys)]
    return Table(keys[:width], [Row(line, dict(zip(keys, cells, strict=False))) for line, cells in padded])


def _repeats(cells: list[str], keys: list[str]) -> bool:
    """Files that were joined end to end have their header again."""
    return key_of(cells[0]) == keys[0] and list(map(key_of, cells)) == keys


def _header(lines: list[str], is_header: IsHeader) -> tuple[int, str, list[str]]:
    for at, line in islice(enumerate(lines), HEADER_WITHIN):
        for delimiter in sorted(DELIMITERS, key=lambda delimiter: delimiter not in line):
            with suppress(csv.Error):
                keys = list(map(key_of, next(csv.reader([line], delimiter=delimiter), [])))
                if any(keys) and is_header(keys):
                    return at, delimiter, keys
    raise NoHeader(f'The file starts with "{next(filter(str.strip, lines)).strip()[:80]}".')


def _records(lines: list[str], delimiter: str, above: int, width: int) -> list[tuple[int, list[str]]]:
    """Each record with its first line. Quotes are syntax only where a program would have written them so."""
    csv.field_size_limit(LONGEST_CELL)
    literal = [(above + at, _split(line, delimiter)) for at, line in enumerate(lines, 1)]
    if delimiter == "\t" and _quotes_are_literal(lines, [cells for _, cells in literal], width):
        return literal
    return list(_quoted(lines, delimiter, above, width))


def _split(line: str, delimiter: str) -> list[str]:
    return line.rstrip("\r\n").split(delimiter)


def _quotes_are_literal(lines: list[str], split: list[list[str]], width: int) -> bool:
    """Many tab-separated files know no quoting. A writer that does would leave no quote bare."""
    if not all(len(cells) == width for cells in split if any(map(str.strip, cells))):
        return False
    return any('"' in cell and not re.fullmatch(r'"([^"]|"")*"', cell) for cells in split for cell in cells)


def _quoted(lines: list[str], delimiter: str, above: int, width: int) -> Iterator[tuple[int, list[str]]]:
    at = 0
    while at < len(lines):
        cells, used = _record(lines, at, delimiter, width)
        yield above + at + 1, cells
        at += used


def _record(lines: list[str], at: int, delimiter: str, width: int) -> tuple[list[str], int]:
    """The cells, and how many lines they take. A stray quote must not swallow the rows that follow it."""
    bare = _split(lines[at], delimiter)
    reader = csv.reader((lines[row] for row in range(at, len(lines))), delimiter=delimiter, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        return bare, 1
    return (bare, 1) if len(cells) != width == len(bare) else (cells, reader.line_num)


def _from_json(text: str, is_header: IsHeader) -> Table:
    lines = [(at, line) for at, line in enumerate(re.split("\r\n|\r|\n", text), 1) if line.strip()]
    parsed = [(at, _object(line)) for at, line in lines]
    refuse_rows(
        [(at, "is not a JSON object") for at, values in parsed if values is None],
        "JSON Lines has one whole object on each line.",
    )
    rows = [(at, values) for at, values in parsed if values]
    keys = _distinct(key for _, values in rows for key in values)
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


def _distinct(keys: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(keys))
