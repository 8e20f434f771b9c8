import math
from collections import Counter
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from pydantic import ConfigDict, Field

from solver.access import Access
from solver.encoding import Encoding, as_text, text_of
from solver.errors import InputError
from solver.evidence import Check
from solver.records import files_within
from solver.threats.base import Parameters, Threat
from solver.threats.delicate import delicacies
from solver.threats.edits import AnyEdit, Edit
from solver.threats.edits.homoglyph import Homoglyph
from solver.threats.edits.swap import Swap
from solver.threats.edits.typo import Typo
from solver.threats.protection import Pattern, Phrase, protected_positions
from solver.threats.words import Word, respelt, words_of

Step = dict[str, Any]
"""One edit as it is recorded: its `kind`, the `word`'s position in the original from 0, `before` and `after`."""
STEP_TYPES = {"kind": str, "word": int, "before": str, "after": str}


class Text(Threat):
    """A few words may be misspelt or replaced. People judge whether the text still means the same."""

    model_config = ConfigDict(title="Text edits")

    family: Literal["text"] = "text"
    edits: tuple[AnyEdit, ...] = Field(
        (Typo(), Swap(), Homoglyph()), min_length=1, title="Edits", description="What may be done to a word."
    )
    share: float = Field(
        0.25,
        gt=0,
        le=1,
        title="Share of words",
        description="At most this share of a text's words is changed, rounded down. One word always may be.",
    )
    edits_per_word: int = Field(1, ge=1, le=10, title="Most edits to one word")
    protected_words: tuple[Phrase, ...] = Field(
        (),
        max_length=10_000,
        title="Protected words",
        description="Words or phrases, in any case, that are never changed. No edit may produce such a word.",
    )
    protected_patterns: tuple[Pattern, ...] = Field(
        (),
        max_length=100,
        title="Protected patterns",
        description="Regular expressions, in RE2's syntax. A word that a match overlaps is never changed.",
    )
    queries: int = Field(
        200,
        ge=2,
        title="Query budget",
        description="How many texts a search may put to the system for each case.",
    )
    encoding: Literal[Encoding.TEXT] = Field(Encoding.TEXT, title="Encoding", description="UTF-8.")
    access: Access = Field(
        Access.SCORES,
        title="Attacker's access",
        description="Whether the search sees the system's scores or only its answers. It uses no gradients.",
    )

    methods = ("greedy",)
    may_assume_validity = False

    def opened(self, files: Mapping[str, bytes]) -> Self:
        edits = [_opened(edit, files, f"edits.{at}") for at, edit in enumerate(self.edits)]
        return self.model_copy(update={"edits": tuple(edits)})

    def most_words(self, text: str) -> int:
        return max(1, math.floor(round(self.share * len(words_of(text)), 9)))

    def protected(self, text: str) -> frozenset[int]:
        return protected_positions(text, self.protected_words, self.protected_patterns)

    def steps(self, edit: Edit, text: str, position: int, before: str) -> list[Step]:
        """Every step by which one edit may change the word at `position`, now spelt `before`."""
        if position in self.protected(text):
            return []
        return [
            {"kind": edit.kind, "word": position, "before": before, "after": after, **edit.provenance()}
            for after in edit.options(before, words_of(text)[position])
            if not self._is_protected_word(after)
        ]

    def render(self, original: np.ndarray, parameters: Parameters) -> np.ndarray:
        return as_text(respelt(text_of(original), {step["word"]: step["after"] for step in parameters}))

    def checks(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[Check]:
        text = text_of(original)
        replays = _follow_on(text, parameters) and text_of(self.render(original, parameters)) == text_of(
            image
        )
        replayed = Check("Making the recorded edits to the original gives exactly this text", replays)
        return [replayed, *(self._constraints(text, parameters) if replays else [])]

    def _constraints(self, text: str, steps: Parameters) -> list[Check]:
        words, counts, most = words_of(text), Counter(step["word"] for step in steps), self.most_words(text)
        declared = all(self._is_declared(step, words[step["word"]]) for step in steps)
        produces = any(self._is_protected_word(step["after"]) for step in steps)
        return [
            Check("Every edit is one that the threat declares", declared),
            Check(f"It changes no more than {most} of the {len(words)} words", len(counts) <= most),
            Check(
                f"No word has more edits than the {self.edits_per_word} allowed",
                max(counts.values(), default=0) <= self.edits_per_word,
            ),
            Check("No protected word is touched", self.protected(text).isdisjoint(counts) and not produces),
        ]

    def _is_declared(self, step: Step, word: Word) -> bool:
        return any(
            edit.allows(step["before"], step["after"], word) and edit.provenance().items() <= step.items()
            for edit in self.edits
            if edit.kind == step["kind"]
        )

    def _is_protected_word(self, spelling: str) -> bool:
        return bool(self.protected_words and protected_positions(spelling, self.protected_words, ()))

    def flags(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[str]:
        return [
            f'The edit from "{step["before"]}" to "{step["after"]}" touches {delicacy}.'
            for step in parameters
            for delicacy in dict.fromkeys(delicacies(step["before"]) + delicacies(step["after"]))
        ]

    def distance(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> float:
        """The share of the words that were changed."""
        text = text_of(original)
        if not _follow_on(text, parameters):
            return math.inf
        return len({step["word"] for step in parameters}) / max(1, len(words_of(text)))

    def caption(self, parameters: Parameters) -> str:
        return "; ".join(
            f'"{step["before"]}" to "{step["after"]}" ({step["kind"].replace("_", " ")})'
            for step in filter(_is_step, parameters)
        )

    def extremes(self, original: np.ndarray) -> list[tuple[str, np.ndarray]]:
        """For each edit that needs no model, as many words changed as is allowed, longest first."""
        examples = [self._example(edit, text_of(original)) for edit in self.edits if not edit.is_slow]
        return [(self.caption(steps), self.render(original, steps)) for steps in examples if steps]

    def _example(self, edit: Edit, text: str) -> Parameters:
        choices = [self.steps(edit, text, at, word.spelling) for at, word in enumerate(words_of(text))]
        middling = [steps[len(steps) // 2] for steps in choices if steps]
        longest = sorted(middling, key=lambda step: -len(step["before"]))[: self.most_words(text)]
        return sorted(longest, key=lambda step: step["word"])

    def images_per_case(self) -> int:
        return self.queries

    def describe(self) -> str:
        *others, last = dict.fromkeys(edit.describe() for edit in self.edits)
        kinds = f"{', '.join(others)} and {last}" if others else last
        return f"{kinds} in up to {self.share * 100:.3g}% of the words"


def _opened(edit: Edit, files: Mapping[str, bytes], place: str) -> Edit:
    try:
        return edit.opened(files_within(files, place))
    except InputError as error:
        raise InputError(error.message, f"threat.{place}.{error.place}".rstrip(".")) from None


def _is_step(step: object) -> bool:
    return isinstance(step, dict) and all(type(step.get(key)) is kind for key, kind in STEP_TYPES.items())


def _follow_on(text: str, steps: Parameters) -> bool:
    """Whether each step starts from the spelling that the text and the steps before it leave."""
    spellings = {at: word.spelling for at, word in enumerate(words_of(text))}
    for step in steps:
        if not _is_step(step) or spellings.get(step["word"]) != step["before"]:
            return False
        spellings[step["word"]] = step["after"]
    return True
