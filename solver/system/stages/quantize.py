from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from solver.system.stages import Stage

if TYPE_CHECKING:
    from torch import Tensor


class Quantize(Stage):
    """Round each value to the nearest of a few evenly spaced levels."""

    kind: Literal["quantize"] = "quantize"
    levels: int = Field(
        8, ge=2, le=65536, title="Levels", description="How many values remain between 0 and 1."
    )

    def apply(self, images: np.ndarray) -> np.ndarray:
        steps = np.float32(self.levels - 1)
        return np.rint(images * steps) / steps

    def differentiable(self, images: "Tensor") -> "Tensor":
        # Rounding has zero gradient almost everywhere, so the backward pass treats it as the identity.
        steps = self.levels - 1
        return (images.detach() * steps).round() / steps + (images - images.detach())

    def describe(self) -> str:
        return f"quantisation to {self.levels} levels"
