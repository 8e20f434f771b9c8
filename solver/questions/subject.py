"""The classifier that questions are about."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from solver.models import OnnxModel
from solver.questions.options import Objective
from solver.verify import Network, Unverifiable, translate


@dataclass(frozen=True, eq=False)
class Subject:
    """x -> model(x * scale + shift), on inputs of `shape`."""

    model: OnnxModel
    shape: tuple[int, ...]
    scale: np.ndarray | None = None
    shift: np.ndarray | None = None

    @cached_property
    def network(self) -> Network:
        """Raises `Unverifiable`, naming the operator that stops verification."""
        return translate(self.model, self.shape, self.scale, self.shift)


def require_answerable(subject: Subject, objective: Objective, margin: float = 0.0) -> None:
    """Raise `Unverifiable` unless questions with this objective and margin can be solved."""
    if len(subject.network.output) < 2:
        raise Unverifiable("The model has a single output. Export it with one score for each class.")
    if subject.network.drops_softmax and (margin != 0 or objective == Objective.WORST):
        asked = "A margin" if margin != 0 else "The objective worst"
        raise Unverifiable(
            f"{asked} is about the size of the outputs, but the model ends in a softmax, of which the "
            "verifier keeps only the order. Export the model without its final softmax."
        )
