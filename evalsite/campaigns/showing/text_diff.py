"""Where two texts differ, word by word and then character by character, with nothing left to look alike."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby

ELLIPSIS = "\N{HORIZONTAL ELLIPSIS}"
TOKENS = re.compile(r"\s+|\S+")
# Below this share of common characters a word was replaced, and marking the letters that happen to match misleads.
RESPELT = 0.5
# Letters, marks and symbols by Unicode's account, which are nevertheless drawn as nothing.
BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


@dataclass(frozen=True)
class Character:
    text: str

    @property
    def code(self) -> str:
        return f"U+{ord(self.text):04X}"

    @property
    def name(self) -> str:
        unnamed = "control character" if unicodedata.category(self.text) == "Cc" else "unnamed character"
        return unicodedata.name(self.text, unnamed)

    @property
    def is_invisible(self) -> bool:
        """Drawn as nothing, or as a space that is not the ordinary one."""
        is_blank = unicodedata.category(self.text)[0] in "CZ" or bool(BLANKS.match(self.text))
        return is_blank and self.text not in " \n"


@dataclass(frozen=True)
class Piece:
    text: str
    is_changed: bool
    invisible: Character | None
    """The piece's one character, if it has to be spelt out to be seen."""


@dataclass(frozen=True)
class Run:
    """A changed word, or a stretch that is the same in both texts."""

    pieces: list[Piece]
    is_changed: bool

    @property
    def text(self) -> str:
        return "".join(piece.text for piece in self.pieces)


@dataclass(frozen=True)
class Swap:
    """A changed character that the eye could miss. One side is None if it was added or removed."""

    before: Character | None
    after: Character | None


@dataclass(frozen=True)
class TextDiff:
    before: list[Run]
    after: list[Run]
    swaps: list[Swap]


def compare(original: str, changed: str) -> TextDiff:
    diff = TextDiff([], [], [])
    for old, new in _aligned_words(original, changed):
        parts = _aligned_characters(old, new)
        diff.before.append(_run([(each, each != other) for each, other in parts], old != new))
        diff.after.append(_run([(each, each != other) for other, each in parts], old != new))
        diff.swaps.extend(swap for part in parts for swap in _swaps(*part))
    return TextDiff(_filled(diff.before), _filled(diff.after), list(dict.fromkeys(diff.swaps)))


def spelt_out(text: str) -> list[Run]:
    return _filled([_run([(text, False)], False)])


def excerpt(runs: list[Run], lead: int, length: int) -> list[Run]:
    """About `length` characters, with at most `lead` before the first change, so that a long text shows one."""
    if len(runs) > 1 and not runs[0].is_changed and len(runs[0].text) > lead:
        runs = [*spelt_out(ELLIPSIS + runs[0].text[-lead:].split(" ", 1)[-1]), *runs[1:]]
    kept: list[Run] = []
    for run in runs:
        if len(run.text) > length:
            return [*kept, *spelt_out(run.text[:length] + ELLIPSIS)]
        kept.append(run)
        length -= len(run.text)
    return kept


def _aligned_words(original: str, changed: str) -> Iterator[tuple[str, str]]:
    old_tokens, new_tokens = TOKENS.findall(original), TOKENS.findall(changed)
    # Edits nearly always keep each word in its place, and then a repeated word must not pull the texts apart.
    is_parallel = len(old_tokens) == len(new_tokens)
    blocks = [(old_tokens, new_tokens)] if is_parallel else _blocks(old_tokens, new_tokens)
    pairs = [pair for old, new in blocks for pair in _paired(old, new)]
    for is_same, group in groupby(pairs, key=lambda pair: pair[0] == pair[1]):
        if is_same:
            stretch = "".join(old for old, _ in group)
            yield stretch, stretch
        else:
            yield from group


def _paired(old: Sequence[str], new: Sequence[str]) -> list[tuple[str, str]]:
    return list(zip(old, new, strict=True)) if len(old) == len(new) else [("".join(old), "".join(new))]


def _aligned_characters(old: str, new: str) -> list[tuple[str, str]]:
    if old == new:
        return [(old, new)]
    parts = [("".join(before), "".join(after)) for before, after in _blocks(old, new)]
    common = sum(len(before) for before, after in parts if before == after)
    is_respelt = common >= RESPELT * max(len(old), len(new)) or not (old + new).isascii()
    return parts if is_respelt else [(old, new)]


def _blocks(old: Sequence[str], new: Sequence[str]) -> list[tuple[Sequence[str], Sequence[str]]]:
    opcodes = SequenceMatcher(None, old, new).get_opcodes()
    return [(old[start:stop], new[new_start:new_stop]) for _, start, stop, new_start, new_stop in opcodes]


def _run(parts: list[tuple[str, bool]], is_changed: bool) -> Run:
    return Run([piece for part in parts for piece in _pieces(*part)], is_changed)


def _pieces(text: str, is_changed: bool) -> Iterator[Piece]:
    for is_invisible, group in groupby(text, key=lambda each: Character(each).is_invisible):
        if is_invisible:
            yield from (Piece(each, is_changed, Character(each)) for each in group)
        else:
            yield Piece("".join(group), is_changed, None)


def _swaps(old: str, new: str) -> list[Swap]:
    if old == new:
        return []
    if len(old) == len(new):
        swaps = [Swap(Character(before), Character(after)) for before, after in zip(old, new, strict=True)]
    else:
        swaps = [Swap(Character(each), None) for each in old] + [Swap(None, Character(each)) for each in new]
    return [swap for swap in swaps if _is_unusual(swap.before) or _is_unusual(swap.after)]


def _is_unusual(character: Character | None) -> bool:
    return character is not None and (character.is_invisible or not character.text.isascii())


def _filled(runs: list[Run]) -> list[Run]:
    return [run for run in runs if run.pieces]
