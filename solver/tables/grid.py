"""A table that may have no header, or be too large to hold: its rows come one at a time, in bounded memory."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice

from solver.tables.delimited import SPACES, Delimited
from solver.tables.sheet import (
    MOST_LISTED,
    IsHeader,
    Record,
    Sheet,
    find_header,
    refuse_rows,
    repeats,
    require_one_sheet,
)
from solver.tables.sources import sheets_in
from solver.tables.text import Source, opened
from solver.tables.values import has_decimal_commas, looks_numeric, name_in

WHOLE_WITH_COMMA = re.compile(r"[0-9]+,00?")
MOST_TITLES = 5


@dataclass(frozen=True)
class Grid:
    header: Record | None
    width: int
    decimal_comma: bool
    """For `number_in` and `numbers_in`."""
    records: Iterator[Record]
    """Each has `width` cells. Rows of another length raise InputError, at the latest after the last row."""


@contextmanager
def open_grid(
    source: Source, is_header: IsHeader = lambda keys: False, words: Collection[str] = ()
) -> Iterator[Grid]:
    """The header is the row that `is_header` accepts, or else words that stand over numbers, or else absent.

    `words` may stand for numbers in a single column, so none of them is taken for its heading.
    """
    with opened(source) as file:
        sheets = sheets_in(file)
        sheet, header = find_header(sheets, is_header) or _unaided(sheets, set(map(name_in, words)))
        yield _grid(sheet, header)


def _grid(sheet: Sheet, header: Record | None) -> Grid:
    first = header or _first_row(sheet.top)
    top = [record for record in sheet.top if record.line >= first.line]
    body = top[bool(header) :]
    width = max(header.width if header else 0, _usual_width(body))
    if header and sheet.separator:
        width = min(width, len(header.cells))
    columns = slice(min(map(_margin, top)), width)
    records = _checked(islice(sheet.records(first), bool(header), None), header, columns, sheet.separator)
    decimal_comma = has_decimal_commas((cell for record in body for cell in record.cells), sheet.separator)
    return Grid(header and _fitted(header, columns), width - columns.start, decimal_comma, records)


@contextmanager
def open_lines(source: Source) -> Iterator[Iterator[tuple[int, str]]]:
    """Numbered lines, for lists that are not quite tables. A workbook's cells have tabs between them."""
    with opened(source) as file:
        sheets = sheets_in(file)
        if not sheets[0].separator:
            sheets = [sheet for sheet in sheets if _usual_width(sheet.top) > 1] or sheets
        require_one_sheet(sheets)
        sheet, first = sheets[0], sheets[0].top[0]
        if isinstance(sheet, Delimited):
            yield islice(enumerate(sheet.lines(), 1), first.line - 1, None)
        else:
            yield ((record.line, "\t".join(record.cells)) for record in sheet.records(first))


def _unaided(sheets: Sequence[Sheet], words: set[str]) -> tuple[Sheet, Record | None]:
    sheet = _split_best(sheets) if sheets[0].separator else _with_numbers(sheets)
    first = sheet.top[0]
    is_value = first.width == 1 and name_in(first.cells[0]) in words
    return sheet, None if is_value else _header_over_numbers(sheet.top)


def _with_numbers(sheets: Sequence[Sheet]) -> Sheet:
    """Other sheets may hold notes."""
    numeric = [sheet for sheet in sheets if 2 * sum(map(_has_number, sheet.top)) >= len(sheet.top)] or sheets
    require_one_sheet(numeric)
    return numeric[0]


def _split_best(sheets: Sequence[Sheet]) -> Sheet:
    """Commas count only where tabs and semicolons do not, since they may be decimal."""
    text = sheets[0]
    assert isinstance(text, Delimited)
    lower = text.first_lines[len(text.first_lines) // 2 :]
    if len(lower) > 1 and all(WHOLE_WITH_COMMA.fullmatch(line.strip()) for _, line in lower):
        return (
            replace(text, separator="\t") if "," not in text.first_lines[0][1] else _most_split(sheets, text)
        )
    return _most_split(sheets, text)


def _most_split(sheets: Sequence[Sheet], text: Delimited) -> Sheet:
    for sheet in sheets:
        lower = sheet.top[len(sheet.top) // 2 :]
        if 2 * sum(len(record.cells) > 1 for record in lower) >= len(lower):
            return sheet
    spaced = replace(text, separator=SPACES)
    is_numeric = bool(spaced.top) and all(map(looks_numeric, spaced.top[-1].cells))
    return spaced if is_numeric and spaced.top[-1].width > 1 else text


def _header_over_numbers(top: list[Record]) -> Record | None:
    start = next((at for at, record in enumerate(top) if _has_number(record)), None)
    if start is None:
        return None
    if _counts_columns(top[start], top[start + 1 :]):
        return top[start]
    if not 0 < start <= MOST_TITLES or not all(map(_has_number, top[start : start + MOST_TITLES])):
        return None
    width = _usual_width(top[start:])
    is_alone = width == 1 or all(record.width < width for record in top[: start - 1])
    return top[start - 1] if is_alone and top[start - 1].width >= max(min(width, 2), width - 1) else None


def _counts_columns(record: Record, below: list[Record]) -> bool:
    """pandas heads the columns of an array 0, 1, 2 and so on."""
    cells = [cell.strip() for cell in record.cells[: record.width]]
    numbers = [cell for cell in cells if looks_numeric(cell)]
    if not below or not any(numbers == [str(start + at) for at in range(len(numbers))] for start in (0, 1)):
        return False
    if len(numbers) > 3 or (len(numbers) > 1 and not any(_is_all_digits(row) for row in below)):
        return True
    pairs = zip(cells, below[0].cells, strict=False)
    is_worded = any(not looks_numeric(cell) and looks_numeric(under) for cell, under in pairs)
    return is_worded and (numbers[0] == "0" or len(numbers) > 1)


def _is_all_digits(record: Record) -> bool:
    return all(cell.strip().lstrip("-").isdigit() for cell in record.cells if looks_numeric(cell))


def _first_row(top: list[Record]) -> Record:
    """Above a table of several columns, a short row of words is a title."""
    width = _usual_width(top[len(top) // 2 :])
    is_numeric = all(map(_has_number, top[len(top) // 2 :]))
    least = max(2, width - 1) if is_numeric else 2
    rows = (record for record in top if width == 1 or record.width >= least or _has_number(record))
    return next(rows, top[0])


def _has_number(record: Record) -> bool:
    return any(map(looks_numeric, record.cells))


def _usual_width(records: list[Record]) -> int:
    counts = Counter(record.width for record in records)
    return max(counts, key=lambda width: (counts[width], width), default=0)


def _margin(record: Record) -> int:
    return next(at for at, cell in enumerate(record.cells) if cell.strip())


def _fitted(record: Record, columns: slice) -> Record:
    return Record(record.line, (record.cells + [""] * (columns.stop - len(record.cells)))[columns])


def _checked(
    records: Iterator[Record], header: Record | None, columns: slice, separator: str
) -> Iterator[Record]:
    faults: list[tuple[int, str]] = []
    # A row of numbers may be equal to a header of numbers.
    keys = header.keys if header and not all(map(looks_numeric, filter(None, header.cells))) else None
    for record in records:
        if record.width > columns.stop or (separator and len(record.cells) < columns.stop):
            faults.append(
                (record.line, f"has {record.width} cells, but the table has {columns.stop} columns")
            )
        elif _margin(record) < columns.start:
            faults.append((record.line, "has a cell to the left of the table"))
        elif not (keys and repeats(record, keys)):
            yield _fitted(record, columns)
        if len(faults) == MOST_LISTED:
            break
    refuse_rows(faults, "Give every row one cell for each column.")
