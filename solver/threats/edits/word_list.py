import io
import re
from collections.abc import Iterator, Mapping
from typing import Literal, Self

from pydantic import ConfigDict, Field, PrivateAttr

from solver.errors import InputError
from solver.records import FileName
from solver.tables import decoded, key_of, refuse_rows
from solver.threats.edits import Edit
from solver.threats.words import Word, folded, in_case_of, words_of

SEPARATOR = re.compile(r"[\t,;:|]|[=-]>|=")
HEADING = re.compile(r"(replacement|synonym|substitute|alternative)s?(_?\d+)?|after|to")
FIRST_HEADINGS = ("word", "words", "original", "before", "from")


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
    rows = _below_any_header(list(_rows(decoded(content))))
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


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Rows differ in length, and a spreadsheet may hold a word's replacements in one cell or in many."""
    for line, typed in enumerate(io.StringIO(text, newline=None), 1):
        cells = [cell.strip().strip('"').strip() for cell in SEPARATOR.split(typed)]
        if any(cells) and not cells[0].startswith("#"):
            yield line, cells


def _below_any_header(rows: list[tuple[int, list[str]]]) -> list[tuple[int, list[str]]]:
    for at, (_, cells) in enumerate(rows):
        first, *others = map(key_of, cells)
        if first in FIRST_HEADINGS and others and HEADING.fullmatch(others[0]):
            return rows[at + 1 :]
        if not _fault(cells):
            break
    return rows


def _fault(cells: list[str]) -> str:
    if len(words_of(cells[0])) != 1:
        return "does not start with a single word"
    return "" if any(cells[1:]) else "offers no replacement"
