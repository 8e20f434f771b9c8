"""A text as numbered words, with everything between them left as it is."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby


@dataclass(frozen=True)
class Word:
    """What stands between spaces, less the punctuation at either end. It has a letter or a digit."""

    text: str
    """The whole text that it is in."""
    start: int
    end: int

    @property
    def spelling(self) -> str:
        return self.text[self.start : self.end]


@lru_cache(maxsize=64)
def words_of(text: str) -> tuple[Word, ...]:
    words = []
    for _, run in groupby(range(len(text)), key=lambda at: text[at].isspace()):
        inside = [at for at in run if text[at].isalnum() or (at and _is_accent(text[at], text[at - 1]))]
        if any(text[at].isalnum() for at in inside):
            words.append(Word(text, inside[0], inside[-1] + 1))
    return tuple(words)


def respelt(text: str, spellings: Mapping[int, str]) -> str:
    """The text with the words at these positions replaced."""
    words = words_of(text)
    for position in sorted(spellings, reverse=True):
        text = text[: words[position].start] + spellings[position] + text[words[position].end :]
    return text


def folded(spelling: str) -> str:
    """The form in which words are compared: no case, one kind of apostrophe, one way to write an accent."""
    return unicodedata.normalize("NFC", spelling.casefold()).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def in_case_of(model: str, spelling: str) -> str:
    if len(model) > 1 and model.isupper():
        return spelling.upper()
    return spelling[:1].upper() + spelling[1:] if model[:1].isupper() else spelling


def _is_accent(character: str, previous: str) -> bool:
    """A combining mark belongs to a word, unless it only styles a symbol such as an emoji."""
    return unicodedata.category(character)[0] == "M" and unicodedata.category(previous)[0] in "LM"
