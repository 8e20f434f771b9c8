"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from typing import IO

from solver.tables.sheet import HEADER_WITHIN, Record
from solver.tables.text import LONGEST_LINE, encoding_of, lines_in

SEPARATORS = "\t;,|"
SPACES = " "
"""As NumPy's savetxt writes. It is tried only for tables of numbers."""
SAMPLE_LENGTH = 1_000_000
FEWEST_SAMPLED = 8
DECLARED = re.compile(r'"?sep=([\t;,| :])"?[\t;,]*\s*', re.IGNORECASE)
"""Excel's way to name the separator, on the first line."""
QUOTED = re.compile(r'"(?:[^"]|"")*+"')


@dataclass(frozen=True)
class Delimited:
    lines: Callable[[], Iterator[str]]
    separator: str
    first_lines: list[tuple[int, str]]
    name: str = ""

    @cached_property
    def top(self) -> list[Record]:
        records = (Record(at, self._alone(line)) for at, line in self.first_lines)
        return [record for record in records if not record.is_blank]

    def records(self, first: Record) -> Iterator[Record]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        dialect = _Dialect(self.separator, len(first.cells), _is_spaced(first.cells))
        is_literal = self.separator == "\t" and dialect.knows_no_quoting(
            islice(self.lines(), first.line, None)
        )
        lines, at = _Lines(islice(self.lines(), first.line, None)), first.line + 1
        yield first
        for line in lines:
            cells, used = (dialect.split(line), 1) if is_literal else dialect.record(line, lines)
            if not (record := Record(at, cells)).is_blank:
                yield record
            at += used

    def _alone(self, line: str) -> list[str]:
        dialect = _Dialect(self.separator, width=0, is_spaced=False)
        if dialect.separator != SPACES and _is_spaced(dialect.split(line)) and '"' in line:
            first, *others = _Dialect(self.separator, 0, is_spaced=True).record(line, _Lines(iter([])))[0]
            return [first, *(f" {cell}" for cell in others)]
        return dialect.record(line, _Lines(iter([])))[0]


def sheets_of_text(file: IO[bytes]) -> list[Delimited]:
    lines = partial(lines_in, file, encoding_of(file))
    filled = ((at, line) for at, line in enumerate(lines(), 1) if line.strip(SEPARATORS + ' "\r\n'))
    first = list(_sample(islice(filled, HEADER_WITHIN)))
    if first and (declared := DECLARED.fullmatch(first[0][1])):
        return [Delimited(lines, declared[1], first[1:])]
    return [Delimited(lines, separator, first) for separator in SEPARATORS]


def _sample(lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """A row of pixels can be very long, and a few of them show enough."""
    length = 0
    for count, (at, line) in enumerate(lines, 1):
        yield at, line
        length += len(line)
        if length > LONGEST_LINE or (length > SAMPLE_LENGTH and count >= FEWEST_SAMPLED):
            return


def _is_spaced(cells: list[str]) -> bool:
    return len(cells) > 1 and all(each.startswith(" ") for each in cells[1:]) and cells[0][:1] != " "


class _Lines(Iterator[str]):
    """Lines that can be put back."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines = lines
        self.put_back: deque[str] = deque()

    def __next__(self) -> str:
        return self.put_back.popleft() if self.put_back else next(self._lines)

    def starting_with(self, line: str, taken: list[str]) -> Iterator[str]:
        yield line
        for further in self:
            taken.append(further)
            yield further


@dataclass(frozen=True)
class _Dialect:
    separator: str
    width: int
    is_spaced: bool
    """Whether a space follows each separator, and so belongs to it."""

    def split(self, line: str) -> list[str]:
        if self.separator == SPACES:
            return line.removeprefix("#").split()
        cells = line.rstrip("\r\n").split(self.separator)
        return [cell.lstrip(" ") for cell in cells] if self.is_spaced else cells

    def knows_no_quoting(self, lines: Iterator[str]) -> bool:
        """As with many tab-separated files: every line is a row, and some quote is bare, as no writer leaves it."""
        is_bare = False
        for line in filter(str.strip, lines):
            if line.count(self.separator) + 1 != self.width:
                return False
            if '"' in line and not is_bare:
                is_bare = any('"' in cell and not QUOTED.fullmatch(cell) for cell in self.split(line))
        return is_bare

    def record(self, line: str, rest: _Lines) -> tuple[list[str], int]:
        """The cells, and how many lines they take. A stray quote must not swallow the rows that follow it."""
        bare = self.split(line)
        if '"' not in line:
            return bare, 1
        taken: list[str] = []
        cells = self._quoted(rest.starting_with(line, taken))
        if cells is None or len(cells) != self.width == len(bare):
            rest.put_back.extendleft(reversed(taken))
            return bare, 1
        return cells, 1 + len(taken)

    def _quoted(self, lines: Iterator[str]) -> list[str] | None:
        try:
            return next(
                csv.reader(lines, delimiter=self.separator, skipinitialspace=self.is_spaced, strict=True)
            )
        except csv.Error:
            return None
