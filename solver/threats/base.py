from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from solver.access import Access
from solver.encoding import Encoding
from solver.evidence import Check
from solver.records import Record

Parameters = list[dict[str, Any]]


class Threat(Record):
    """The declared set of allowed changes."""

    family: str
    encoding: Encoding
    access: Access = Field(
        Access.GRADIENTS,
        title="Attacker's access",
        description="Whether searches may use the model's gradients, its scores, or only its answers.",
    )

    methods: ClassVar[tuple[str, ...]]
    """The searches that apply to this family."""
    may_assume_validity: ClassVar[bool]
    """Whether a change in this set can be taken to keep its label without anyone looking."""

    def usual_methods(self) -> tuple[str, ...]:
        """Those that run unless the protocol names others."""
        return self.methods

    def checks(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[Check]:
        """Whether a decoded artifact lies in the set around `original`. All must pass."""
        raise NotImplementedError

    def admits(self, original: np.ndarray, images: np.ndarray, parameters: list[Parameters]) -> np.ndarray:
        """Which of a search's own renderings, with parameters in range, meet any further constraint."""
        return np.ones(len(images), dtype=bool)

    def flags(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[str]:
        """Reasons to suspect that this change alters the label. They decide nothing."""
        return []

    def caption(self, parameters: Parameters) -> str:
        """A change's parameters in words, in the order applied."""
        return ""

    def opened(self, files: Mapping[str, bytes]) -> Self:
        """A threat with `FileName` fields reads them here, by their places inside it."""
        return self

    def distance(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> float:
        """How large the change is, in this family's own measure."""
        raise NotImplementedError

    def extremes(self, original: np.ndarray) -> list[tuple[str, np.ndarray]]:
        """Captioned members of the set that show a person how far it reaches."""
        raise NotImplementedError

    def images_per_case(self) -> int:
        """Roughly how many images the first searches of one case handle, for sizing jobs."""
        return 1

    def describe(self) -> str:
        """A noun phrase for a sentence that begins "Against ..."."""
        raise NotImplementedError
