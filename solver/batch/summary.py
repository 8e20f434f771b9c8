"""Read `summary.csv` in any of its forms, and give it back in the current one. Nothing here touches the disk."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from solver.batch import cells
from solver.batch.cells import Record
from solver.batch.columns import (
    BY_PLAIN_HEADING,
    COLUMNS,
    HEADINGS,
    LATER_COLUMNS,
    REQUIRED,
    Column,
    plain_heading,
    with_decimal_point,
)
from solver.batch.rows import Row
from solver.errors import InputError
from solver.tables.delimited import SEPARATORS
from solver.tables.sheet import HEADER_WITHIN, MOST_LISTED
from solver.tables.values import has_decimal_commas

Confirm = Callable[[Row, Column], bool]
"""Asked whether the last number of a file with no final line ending is whole, which the text cannot show."""


class BadCell(ValueError):
    def __init__(self, position: int, problem: str) -> None:
        super().__init__(problem)
        self.position = position


@dataclass(frozen=True)
class Layout:
    """Where a file keeps each column."""

    columns: dict[int, Column]
    extras: dict[int, str]
    """The other headings, as typed."""
    decimal_comma: bool = False

    @classmethod
    def current(cls, extras: Iterable[str] = ()) -> "Layout":
        return cls(dict(enumerate(COLUMNS)), dict(enumerate(extras, len(COLUMNS))))

    @property
    def width(self) -> int:
        return len(self.columns) + len(self.extras)

    @property
    def extra_names(self) -> list[str]:
        return [cells.unquote(heading).strip() for heading in self.extras.values()]


@dataclass
class Summary:
    """A summary after migration in memory."""

    layout: Layout = field(default_factory=Layout.current)
    encoding: str = "utf-8"
    rows: list[Row] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    """The text of each row, without its line ending."""
    half_written: int | None = None
    """The number of a last line that was left out because it is incomplete."""

    def content(self) -> bytes:
        header = ",".join([*HEADINGS, *self.layout.extras.values()])
        return "\n".join([header, *self.lines, ""]).encode(self.encoding, "surrogateescape")

    def encode(self, line: str) -> bytes:
        """A line as it is appended, and so with no byte-order mark."""
        return f"{line}\n".encode(self.encoding.removesuffix("-sig"), "surrogateescape")

    def add_columns(self, names: list[str]) -> None:
        self.layout = Layout.current([*self.layout.extras.values(), *map(cells.quote, names)])
        self.lines = [line + "," * len(names) for line in self.lines]
        self.rows = [replace(row, extra={**row.extra, **dict.fromkeys(names, "")}) for row in self.rows]

    def format(self, row: Row) -> str:
        known = [column.write(getattr(row, column.field)) for column in COLUMNS]
        extra = [row.extra.get(name, "") for name in self.layout.extra_names]
        return ",".join(map(cells.quote, known + extra))

    def extend(self, text: str) -> None:
        """Take in whole lines that are in the current form. Raises ValueError, and takes none, if one is not."""
        found = [record for record in cells.records(text, ",") if not record.is_blank]
        if not all(record.ended and len(record.cells) == self.layout.width for record in found):
            raise ValueError("a line is incomplete")
        for row, line in [_read_record(record, self.layout) for record in found]:
            self.rows.append(row)
            self.lines.append(line)


def read_summary(content: bytes, name: str, confirm: Confirm) -> Summary:
    """Raises InputError, listing the lines at fault, rather than guess at or skip anything but a cut last line."""
    text, encoding = cells.decode(content)
    if ",".join(HEADINGS).startswith(text.strip()):
        return Summary(encoding=encoding)
    layout, body = _find_header(text, name)
    summary = Summary(Layout.current(map(cells.between_commas, layout.extras.values())), encoding)
    if body and _is_half_written(body[-1], layout, confirm):
        summary.half_written = body.pop().line
    problems = []
    for record in body:
        try:
            row, line = _read_record(record, layout)
        except ValueError as problem:
            problems.append(f"line {record.line}: {problem}")
        else:
            summary.rows.append(row)
            summary.lines.append(line)
    if problems:
        raise InputError(_describe(problems, name))
    return summary


def _describe(problems: list[str], name: str) -> str:
    more = len(problems) - MOST_LISTED
    listed = "; ".join(problems[:MOST_LISTED]) + (f"; and {more:,} more" if more > 0 else "")
    return f"Cannot read {name}: {listed}. Correct those lines, or delete them to solve their samples again."


def _find_header(text: str, name: str) -> tuple[Layout, list[Record]]:
    for separator in SEPARATORS:
        remaining = cells.records(text, separator)
        for header in islice(remaining, HEADER_WITHIN):
            headings = _plain_headings(header)
            if "verdictonly" in headings:
                raise InputError(
                    f"{name} has a VerdictOnly column, from an unreleased version of MIPVerify, and cannot be "
                    "migrated. Run the batch again in a new folder, with adversarial_example_objective."
                )
            if all(plain_heading(heading) in headings for heading in REQUIRED):
                layout, body = _read_layout(header, name), list(_body(remaining, header))
                return replace(
                    layout, decimal_comma=has_decimal_commas(_numbers(body, layout), separator)
                ), body
    raise InputError(
        f"{name} has no header with the columns SampleNumber and SolveStatus. It must be a batch summary "
        "saved as CSV text. Restore its header, or move it away to start afresh."
    )


def _numbers(body: list[Record], layout: Layout) -> Iterator[str]:
    positions = [position for position, column in layout.columns.items() if column.kind.is_number]
    return (cells.unquote(record.cells[at]) for record in body for at in positions if at < len(record.cells))


def _plain_headings(record: Record) -> list[str]:
    return [plain_heading(cells.unquote(cell)) for cell in record.cells]


def _body(remaining: Iterator[Record], header: Record) -> Iterator[Record]:
    """Joining two summaries end to end repeats the header."""
    first, headings = plain_heading(header.cells[0]), _plain_headings(header)
    for record in remaining:
        is_header = plain_heading(record.cells[0]) == first and _plain_headings(record) == headings
        if not (record.is_blank or is_header):
            yield record


def _read_layout(header: Record, name: str) -> Layout:
    layout = Layout({}, {})
    for position, heading in enumerate(_plain_headings(header)):
        column = BY_PLAIN_HEADING.get(heading)
        if column is None:
            layout.extras[position] = header.cells[position]
        elif column in layout.columns.values():
            raise InputError(f"{name} has two columns named {column.heading}. Rename or delete one.")
        else:
            layout.columns[position] = column
    return layout


def _is_short(record: Record, layout: Layout) -> bool:
    """MIPVerify appends no cells for extra columns, and some editors drop an old row's empty cells."""
    absent = {column for position, column in layout.columns.items() if position >= len(record.cells)}
    return bool(absent) and not (record.ended and absent == set(LATER_COLUMNS))


def _is_half_written(record: Record, layout: Layout, confirm: Confirm) -> bool:
    if _is_short(record, layout):
        # A summary's only rows may be short because they were saved with the wrong separator.
        return not record.ended or len(record.cells) > 1
    if record.ended:
        return False
    last = len(record.cells) - 1
    if any(_is_left_open(record.cells[position]) for position in layout.columns):
        return True
    try:
        row, _ = _read_record(record, layout)
    except ValueError as problem:
        return isinstance(problem, BadCell) and problem.position == last
    column = layout.columns.get(last)
    if column is None or not column.kind.is_number:
        return False
    if getattr(row, column.field) is None:
        return column not in LATER_COLUMNS or row.witness_available is not None
    return not confirm(row, column)


def _is_left_open(cell: str) -> bool:
    return cell.startswith('"') and not cells.is_quoted(cell)


def _read_record(record: Record, layout: Layout) -> tuple[Row, str]:
    """The row, and its line in the current form. Numbers and extra cells keep their spelling."""
    if _is_short(record, layout) or any(cell.strip() for cell in record.cells[layout.width :]):
        raise ValueError(f"it has {len(record.cells)} cells under {layout.width} headings")
    typed = record.cells + [""] * (layout.width - len(record.cells))
    values: dict[str, Any] = {column.field: None for column in COLUMNS}
    numbers = {}
    for position, column in layout.columns.items():
        text = spelt = cells.unquote(typed[position]).strip()
        try:
            if column.kind.is_number:
                text = numbers[column.field] = with_decimal_point(text, layout.decimal_comma)
            values[column.field] = column.read(text)
        except ValueError as expected:
            raise BadCell(position, f"{column.heading} is {spelt[:40]!r}, but should be {expected}") from None
    del values["is_infeasible"]
    extra = [typed[position] for position in layout.extras]
    row = Row(**values, extra=dict(zip(layout.extra_names, map(cells.unquote, extra), strict=True)))
    known = [numbers.get(column.field) or column.write(getattr(row, column.field)) for column in COLUMNS]
    return row, ",".join([*map(cells.quote, known), *map(cells.between_commas, extra)])
