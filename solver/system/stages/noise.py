from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from solver.records import Amount, write_amount
from solver.system.stages import RandomStage, Shape

if TYPE_CHECKING:
    from torch import Tensor


class Noise(RandomStage):
    """Add Gaussian noise to every value, then clip to 0..1."""

    kind: Literal["noise"] = "noise"
    sigma: Amount = Field(0.25, ge=0, le=100, title="Standard deviation", description="On the 0..1 scale.")

    needs_unit_range = True

    def draw(self, shape: Shape, stream: np.random.Generator) -> np.ndarray:
        return stream.standard_normal(shape, dtype=np.float32) * np.float32(self.sigma)

    def apply_drawn(self, images: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        return np.clip(images + drawn, 0, 1)

    def differentiable_drawn(self, images: "Tensor", drawn: np.ndarray) -> "Tensor":
        return (images + images.new_tensor(drawn)).clamp(0, 1)

    def describe(self) -> str:
        return f"Gaussian noise of {write_amount(self.sigma)}"
