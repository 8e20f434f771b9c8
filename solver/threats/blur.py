from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from solver import questions
from solver.encoding import Encoding
from solver.evidence import Check
from solver.questions.blur import blur_image
from solver.threats.base import Parameters
from solver.threats.norms import Norm
from solver.threats.provable import Provable

LARGEST_SIDE = 31
WEIGHT_STEPS = 2**40
"""Weights are multiples of the inverse of this, so that float64 adds them up to exactly 1."""


class Blur(Provable):
    """Any kernel whose weights lie in 0..1 and sum to 1, the same for all channels, with zero padding."""

    model_config = ConfigDict(title="Any blur")

    family: Literal["blur"] = "blur"
    size: tuple[int, ...] = Field(
        (5, 5), title="Kernel size", description="Height and width, or one number for both."
    )
    encoding: Literal[Encoding.FLOAT32] = Field(
        Encoding.FLOAT32,
        title="Encoding",
        description="A proof about kernels would not cover rounding to 8 bits.",
    )

    methods = ("verify",)
    usual_norm = Norm.L1

    @field_validator("size", mode="before")
    @classmethod
    def _allow_one_number(cls, size: object) -> object:
        return (size,) if isinstance(size, int) else size

    @field_validator("size")
    @classmethod
    def _height_and_width(cls, size: tuple[int, ...]) -> tuple[int, int]:
        if len(size) not in (1, 2) or not all(1 <= side <= LARGEST_SIDE for side in size):
            raise ValueError(f"should be a height and a width, each from 1 to {LARGEST_SIDE}")
        return size[0], size[-1]

    def domain(self, original: np.ndarray) -> questions.Blur:
        return questions.Blur(*self.size)

    def realise(self, original: np.ndarray, point: questions.Point) -> tuple[np.ndarray, Parameters]:
        assert point.kernel is not None, "a blur's points come with their kernels"
        kernel = _summing_to_one(point.kernel)
        return self.render(original, kernel), [{"kernel": kernel.tolist()}]

    def render(self, original: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        return self.encoding.round(np.clip(blur_image(original.astype(np.float64), kernel), 0, 1))

    def checks(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[Check]:
        kernel = np.array(parameters[0].get("kernel", []) if len(parameters) == 1 else [], dtype=np.float64)
        allowed = bool(kernel.shape == self.size and (kernel >= 0).all() and kernel.sum() == 1)
        reproduced = allowed and np.array_equal(self.render(original, kernel), image)
        return [
            Check("The kernel has the declared size, and its weights lie in 0..1 and sum to 1", allowed),
            Check("Blurring the original again gives exactly these pixels", reproduced),
        ]

    def extremes(self, original: np.ndarray) -> list[tuple[str, np.ndarray]]:
        even, corner = np.ones(self.size), np.zeros(self.size)
        corner[0, 0] = 1
        kernels = {"Even weights": even, "All weight in a corner": corner}
        return [
            (caption, self.render(original, _summing_to_one(kernel))) for caption, kernel in kernels.items()
        ]

    def family_name(self) -> str:
        return f"blur-({self.size[0]},{self.size[1]})"

    def describe(self) -> str:
        return f"any blur with a {self.size[0]} by {self.size[1]} kernel"


def _summing_to_one(kernel: np.ndarray) -> np.ndarray:
    weights = np.clip(kernel.astype(np.float64), 0, 1)
    steps = np.rint(weights / max(weights.sum(), 1e-300) * WEIGHT_STEPS)
    steps.flat[steps.argmax()] += WEIGHT_STEPS - steps.sum()
    return steps / WEIGHT_STEPS
