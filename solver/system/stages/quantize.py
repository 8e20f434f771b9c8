from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from solver.system.derivatives.rounding import soft_round
from solver.system.stages import Stage, Surrogate, identity

if TYPE_CHECKING:
    from torch import Tensor


class Quantize(Stage):
    """Round each value to the nearest of a few evenly spaced levels."""

    kind: Literal["quantize"] = "quantize"
    levels: int = Field(
        8, ge=2, le=65536, title="Levels", description="How many values remain between 0 and 1."
    )

    obstacle = "rounding has a gradient of zero almost everywhere"
    needs_unit_range = True

    def apply(self, images: np.ndarray) -> np.ndarray:
        steps = np.float32(self.levels - 1)
        return np.rint(images * steps) / steps

    def surrogates(self) -> dict[str, Surrogate]:
        return {"identity": identity, "smooth": self._smooth}

    def _smooth(self, images: "Tensor") -> "Tensor":
        return soft_round(images * (self.levels - 1)) / (self.levels - 1)

    def describe(self) -> str:
        return f"quantisation to {self.levels} levels"
