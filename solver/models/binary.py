"""A lone output as the scores of two classes. At the threshold itself the answer is class 0."""

from enum import StrEnum

import numpy as np

from solver.errors import Ambiguous
from solver.models.protos import ML, RESHAPES, Wiring, attributes_of, operator_of

_KEEPING = (*RESHAPES, "Cast", "Dropout", "Transpose")
_PICKING = (*_KEEPING, "Gather", "Slice", ML + "ArrayFeatureExtractor")
_AVERAGING = (*_PICKING, "AveragePool", "GlobalAveragePool", "ReduceMean", "BatchNormalization")


class Lone(StrEnum):
    """What the only output is. The values are those of `system.outputs`."""

    LOGIT = "logits"
    PROBABILITY = "probabilities"

    def paired(self, column: np.ndarray) -> np.ndarray:
        return np.hstack([np.zeros_like(column) if self is Lone.LOGIT else 1 - column, column])

    def describe(self) -> str:
        kind, threshold = ("logit", 0) if self is Lone.LOGIT else ("probability", 0.5)
        return f"Its one output is read as a {kind}: the answer is class 1 above {threshold}, and otherwise class 0."


def ends_in_sigmoid(wiring: Wiring, output: str) -> bool:
    return operator_of(wiring.origin(output, _KEEPING)) == "Sigmoid"


def evident_kind(wiring: Wiring, output: str) -> Lone | None:
    """A sigmoid gives a probability, and a linear layer a logit. Nothing else is guessed."""
    if ends_in_sigmoid(wiring, output):
        return Lone.PROBABILITY
    node = wiring.origin(output, _AVERAGING)
    while (
        operator_of(node) in ("Add", "Sub", "Mul", "Div") and len(set(node.input) - wiring.stored.keys()) == 1
    ):
        node = wiring.origin(next(name for name in node.input if name not in wiring.stored), _AVERAGING)
    if operator_of(node) == ML + "LinearClassifier":
        return Lone.LOGIT if attributes_of(node).get("post_transform", "NONE") == "NONE" else None
    return Lone.LOGIT if operator_of(node) in ("Conv", "Gemm", "MatMul") else None


def unknown_kind(name: str) -> Ambiguous:
    return Ambiguous(
        f"{name} has one output, and its last operator does not show whether that is a logit or a probability. "
        'Set outputs = "logits" or "probabilities". In Python, call read_as with the same word on the loaded model.',
        "system.outputs",
        {
            Lone.LOGIT.value: "A logit or a score: the answer is class 1 when it is above 0",
            Lone.PROBABILITY.value: "A probability: the answer is class 1 when it is above 0.5",
        },
    )
