"""The words of a text that no edit may touch."""

from functools import lru_cache
from typing import Annotated, Any

import re2
from pydantic import AfterValidator, StringConstraints

from solver.threats.words import folded, words_of


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> Any:
    """RE2 takes time in proportion to the text, whatever the pattern, so none can stall a worker."""
    options = re2.Options()
    options.log_errors = False
    return re2.compile(pattern, options)


def _usable(pattern: str) -> str:
    try:
        _compiled(pattern)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(
            f"is not a usable regular expression ({cause}). Look-arounds and back-references are not supported"
        ) from None
    return pattern


def _has_a_word(phrase: str) -> str:
    if not words_of(phrase):
        raise ValueError("has no letter or digit. Punctuation is never edited, so remove it")
    return phrase


Short = StringConstraints(min_length=1, max_length=1000, pattern="^[^\x00]*$")
Pattern = Annotated[str, Short, AfterValidator(_usable)]
Phrase = Annotated[str, Short, AfterValidator(_has_a_word)]


@lru_cache(maxsize=64)
def protected_positions(text: str, phrases: tuple[str, ...], patterns: tuple[str, ...]) -> frozenset[int]:
    return frozenset(_in_phrases(text, phrases) | _in_matches(text, patterns))


def _in_phrases(text: str, phrases: tuple[str, ...]) -> set[int]:
    """A phrase also protects a word that it is a part of, as "Acme" does "Acme's" and "anti-Acme"."""
    parts = [(part, at) for at, word in enumerate(words_of(text)) for part in _parts(word.spelling)]
    spellings, listed = [part for part, _ in parts], _by_first_part(phrases)
    return {
        at
        for start, first in enumerate(spellings)
        for wanted in listed.get(first, [])
        if spellings[start : start + len(wanted)] == wanted
        for _, at in parts[start : start + len(wanted)]
    }


@lru_cache(maxsize=8)
def _by_first_part(phrases: tuple[str, ...]) -> dict[str, list[list[str]]]:
    listed: dict[str, list[list[str]]] = {}
    for parts in map(_parts, phrases):
        listed.setdefault(parts[0], []).append(parts)
    return listed


def _parts(phrase: str) -> list[str]:
    return "".join(character if character.isalnum() else " " for character in folded(phrase)).split()


def _in_matches(text: str, patterns: tuple[str, ...]) -> set[int]:
    matches = (match for pattern in patterns for match in _compiled(pattern).finditer(text))
    covered = {at for match in matches for at in range(*match.span())}
    return {
        at for at, word in enumerate(words_of(text)) if not covered.isdisjoint(range(word.start, word.end))
    }
