from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Self

from pydantic import ConfigDict, Field, field_validator

from solver.errors import InputError
from solver.models.huggingface import hub
from solver.threats.edits import Edit
from solver.threats.words import Word, folded, in_case_of

if TYPE_CHECKING:
    from solver.models.huggingface.masked import MaskedModel

ROUNDING = 1e-3
"""Another processor may swap the last suggestion with the next, which must not undo a witness."""


class MaskedWords(Edit):
    """A word is replaced by one that a masked language model finds likely there. It may well mean the opposite."""

    model_config = ConfigDict(title="Words from a language model")

    kind: Literal["masked_model"] = "masked_model"
    model: str = Field(
        "hf:distilbert/distilbert-base-uncased",
        title="Language model",
        description='"hf:owner/name", or "hf:owner/name@revision" to fix it. Each edit records the revision used.',
    )
    suggestions: int = Field(
        10, ge=1, le=200, title="Suggestions", description="How many of the likeliest words may be used."
    )
    shortest: int = Field(
        4, ge=1, le=100, title="Shortest word", description="Words with fewer letters are left alone."
    )

    is_slow = True

    @field_validator("model")
    @classmethod
    def _names_the_hub(cls, model: str) -> str:
        if not hub.REFERENCE.fullmatch(model):
            raise ValueError('should be "hf:owner/name" or "hf:owner/name@revision"')
        return model

    def opened(self, files: Mapping[str, bytes]) -> Self:
        """Fetched now, so that a wrong name stops the launch rather than every case."""
        try:
            _folder(self.model)
        except InputError as error:
            raise InputError(error.message, "model") from None
        return self

    def options(self, spelling: str, original: Word) -> list[str]:
        return list(self._scores(spelling, original))[: self.suggestions]

    def allows(self, before: str, after: str, original: Word) -> bool:
        scores = self._scores(before, original)
        return after in scores and scores[after] >= min(list(scores.values())[: self.suggestions]) - ROUNDING

    def provenance(self) -> dict[str, str]:
        return {"revision": _loaded(self.model).revision}

    def describe(self) -> str:
        return "replacements from a language model"

    def _scores(self, spelling: str, original: Word) -> dict[str, float]:
        """Likeliest first. The context is the untouched text, so edits of different words are independent."""
        if sum(map(str.isalpha, spelling)) < self.shortest:
            return {}
        scores: dict[str, float] = {}
        for word, score in _fillers(self.model, original, 2 * self.suggestions + 10):
            if folded(word) not in (folded(spelling), folded(original.spelling)):
                scores.setdefault(in_case_of(spelling, word), score)
        return scores


@lru_cache(maxsize=4096)
def _fillers(reference: str, word: Word, count: int) -> list[tuple[str, float]]:
    return _loaded(reference).fillers(word.text[: word.start], word.text[word.end :], count)


@lru_cache(maxsize=8)
def _folder(reference: str) -> Path:
    return hub.download(reference)


@lru_cache(maxsize=2)
def _loaded(reference: str) -> MaskedModel:
    try:
        from solver.models.huggingface.masked import load_masked

        return load_masked(_folder(reference), reference)
    except ImportError:
        raise InputError(hub.NOT_INSTALLED, "threat.edits") from None
    except InputError as error:
        raise InputError(error.message, "threat.edits") from None
