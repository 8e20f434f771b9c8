import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Literal, Self

from pydantic import ConfigDict, Field, PrivateAttr

from solver.errors import InputError
from solver.records import FileName
from solver.tables import key_of, open_lines, read_table, refuse_rows
from solver.threats.edits import Edit
from solver.threats.words import Word, folded, in_case_of, words_of

SEPARATOR = re.compile(r"[\t,;:|]|[=-]>|=")
HEADING = re.compile(r"(replacement|synonym|substitute|alternative)s?(_?\d+)?|after|to")
FIRST_HEADINGS = ("word", "words", "original", "before", "from")
MOST_TITLES = 10

Rows = list[tuple[int, list[str]]]


class WordList(Edit):
    """A word is replaced by one that your own list offers for it."""

    model_config = ConfigDict(title="Your own word list")

    kind: Literal["word_list"] = "word_list"
    file: FileName = Field(
        title="Word list",
        description='On each line, a word and then what may replace it, such as "film, movie, picture".',
    )

    _replacements: dict[str, list[str]] = PrivateAttr(default_factory=dict)

    def opened(self, files: Mapping[str, bytes]) -> Self:
        opened = self.model_copy()
        try:
            opened._replacements = _read(files["file"])
        except InputError as error:
            raise InputError(error.message, "file") from None
        return opened

    def options(self, spelling: str, original: Word) -> list[str]:
        listed = self._replacements.get(folded(spelling), [])
        cased = (in_case_of(spelling, each) for each in listed if folded(each) != folded(spelling))
        return list(dict.fromkeys(cased))

    def describe(self) -> str:
        return "replacements from a word list"


def _read(content: bytes) -> dict[str, list[str]]:
    with open_lines(content) as lines:
        rows = _below_any_header(list(_rows(lines)), content)
    refuse_rows(
        [(line, fault) for line, cells in rows if (fault := _fault(cells))],
        'Write a word and then its replacements, such as "film, movie, picture". Start a comment with #.',
    )
    if not rows:
        raise InputError("The word list is empty.")
    replacements: dict[str, list[str]] = {}
    for _, (word, *others) in rows:
        replacements.setdefault(folded(words_of(word)[0].spelling), []).extend(filter(None, others))
    return replacements


def _rows(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, list[str]]]:
    """Rows differ in length, and a spreadsheet may hold a word's replacements in one cell or in many."""
    for line, typed in lines:
        cells = [cell.strip().strip('"').strip() for cell in SEPARATOR.split(typed)]
        if any(cells) and not cells[0].startswith("#"):
            yield line, cells


def _below_any_header(rows: Rows, content: bytes) -> Rows:
    for at, (line, cells) in enumerate(rows[:MOST_TITLES]):
        first, *others = keys = list(map(key_of, cells))
        is_apart = at > 0 and line > rows[at - 1][0] + 1 and _is_sure(keys)
        if _is_header(keys) and (is_apart or all(_fault(above) for _, above in rows[:at])):
            is_plain = first in FIRST_HEADINGS and all(map(HEADING.fullmatch, filter(None, others)))
            body = [row for row in rows[at + 1 :] if row[1] != cells]
            return body if is_plain else list(_rows(_by_heading(content)))
    return rows


def _is_header(keys: list[str]) -> bool:
    """An entry such as "until, before, to" has such words too, so they count only as the first two cells."""
    if len(keys) > 1 and keys[0] in FIRST_HEADINGS and HEADING.fullmatch(keys[1]):
        return True
    return _is_sure(keys) and any(map(HEADING.fullmatch, keys))


def _is_sure(keys: list[str]) -> bool:
    return "word" in keys and not any(key in ("after", "to") for key in keys)


def _by_heading(content: bytes) -> Iterator[tuple[int, str]]:
    """For columns in another order, or among others such as notes."""
    table = read_table(content, _is_header)
    word = next(key for key in FIRST_HEADINGS if key in table.keys)
    keys = [word, *filter(HEADING.fullmatch, table.keys)]
    return ((row.line, "\t".join(row.cells[key] for key in keys)) for row in table.rows)


def _fault(cells: list[str]) -> str:
    if len(words_of(cells[0])) != 1:
        return "does not start with a single word"
    return "" if any(cells[1:]) else "offers no replacement"
