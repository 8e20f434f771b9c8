from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field, PositiveFloat, field_validator

from solver.system.stages import Shape, Stage

if TYPE_CHECKING:
    from torch import Tensor


class Normalize(Stage):
    """Subtract a mean and divide by a standard deviation."""

    kind: Literal["normalize"] = "normalize"
    mean: tuple[float, ...] = Field(
        min_length=1, title="Mean", description="One value, or one for each channel."
    )
    std: tuple[PositiveFloat, ...] = Field(
        min_length=1, title="Standard deviation", description="One value, or one for each channel."
    )

    @field_validator("mean", "std", mode="before")
    @classmethod
    def _allow_one_number(cls, value: object) -> object:
        return (value,) if isinstance(value, int | float) else value

    def apply(self, images: np.ndarray) -> np.ndarray:
        return (images - _by_channel(self.mean)) / _by_channel(self.std)

    def differentiable(self, images: "Tensor") -> "Tensor":
        return (images - images.new_tensor(_by_channel(self.mean))) / images.new_tensor(_by_channel(self.std))

    def output_shape(self, shape: Shape) -> Shape:
        for name, values in (("mean", self.mean), ("std", self.std)):
            if len(values) not in (1, shape[0]):
                raise ValueError(
                    f"{name} has {len(values)} values, but the images have {shape[0]} channel(s)"
                )
        return shape

    def affine(self) -> tuple[np.ndarray, np.ndarray]:
        mean, std = (_by_channel(values).astype(np.float64) for values in (self.mean, self.std))
        return 1 / std, -mean / std

    def describe(self) -> str:
        return "normalisation"


def _by_channel(values: tuple[float, ...]) -> np.ndarray:
    return np.array(values, dtype=np.float32).reshape(-1, 1, 1)
