"""The answer to a specification, and VNN-COMP's way of writing it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np


class Answer(StrEnum):
    SAT = "sat"
    UNSAT = "unsat"
    TIMEOUT = "timeout"
    UNKNOWN = "unknown"  # more time would not help


@dataclass(frozen=True)
class Counterexample:
    inputs: np.ndarray  # float32, flat, in the order of the X variables
    outputs: np.ndarray  # what onnxruntime gave for them

    def __str__(self) -> str:
        # A float64's digits read back as the same number in either precision; a float32's would not.
        pairs = [
            f"({letter}_{index} {np.format_float_positional(value, trim='0')})"
            for letter, values in (("X", self.inputs), ("Y", self.outputs))
            for index, value in enumerate(values.astype(np.float64))
        ]
        return "(" + "\n ".join(pairs) + ")"


@dataclass(frozen=True)
class Result:
    answer: Answer
    counterexample: Counterexample | None = None

    def __str__(self) -> str:
        return str(self.answer) if self.counterexample is None else f"{self.answer}\n{self.counterexample}"
