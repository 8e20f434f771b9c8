"""What delimited text and workbooks have in common: records of cells, and a header somewhere near the top."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from solver.errors import InputError

HEADER_WITHIN = 50
"""Rows that are not empty. Whatever stands above the header is a title."""
MOST_LISTED = 10

IsHeader = Callable[[list[str]], bool]
"""Is given the `key_of` each cell of a row that may be the header."""


@dataclass(frozen=True)
class Record:
    line: int
    cells: list[str]

    @property
    def keys(self) -> list[str]:
        return list(map(key_of, self.cells))

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))

    @property
    def width(self) -> int:
        """Without the empty cells at its end."""
        return next((at for at in range(len(self.cells), 0, -1) if self.cells[at - 1].strip()), 0)


class Sheet(Protocol):
    """A workbook's sheet, or text as one separator would split it."""

    @property
    def name(self) -> str:
        """Empty for text."""

    @property
    def separator(self) -> str:
        """Empty for a workbook."""

    @property
    def top(self) -> list[Record]:
        """The first records that are not blank."""

    def records(self, first: Record) -> Iterator[Record]:
        """`first`, which is one of `top`, and those after it that are not blank."""


def key_of(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")


def find_header(sheets: Sequence[Sheet], is_header: IsHeader) -> tuple[Sheet, Record] | None:
    """A title can be one word that passes for a heading, so a row of several is preferred."""
    found = [(sheet, record) for sheet in sheets for record in sheet.top if _passes(record.keys, is_header)]
    found = [(sheet, record) for sheet, record in found if record.width > 1] or found
    require_one_sheet([sheet for sheet, _ in found])
    return min(found, key=lambda pair: (pair[1].line, len(pair[1].cells) == 1), default=None)


def require_one_sheet(sheets: Sequence[Sheet]) -> None:
    if len(names := list(dict.fromkeys(sheet.name for sheet in sheets))) > 1:
        raise InputError(
            f'The sheets "{names[0]}" and "{names[1]}" both hold such a table. '
            "Save the right one as a file of its own, or put all the rows on one sheet."
        )


def repeats(record: Record, keys: list[str]) -> bool:
    """Files that were joined end to end have their header again."""
    return key_of(record.cells[0]) == keys[0] and record.keys[: len(keys)] == keys


def refuse_rows(faults: Sequence[tuple[int, str]], fix: str) -> None:
    """Raise InputError if there are any faults. Each is a line, with a predicate such as "has no label"."""
    if faults:
        listed = [f"Line {line} {fault}." for line, fault in faults[:MOST_LISTED]]
        rest = [f"There are {len(faults):,} bad rows in all."] if len(faults) > MOST_LISTED else []
        raise InputError(" ".join([*listed, *rest, fix]))


def _passes(keys: list[str], is_header: IsHeader) -> bool:
    return any(keys) and is_header(keys)
