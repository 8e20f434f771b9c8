from typing import Literal

import numpy as np
from pydantic import Field

from solver.system.stages import Stage, Surrogate, identity


class Quantize(Stage):
    """Round each value to the nearest of a few evenly spaced levels."""

    kind: Literal["quantize"] = "quantize"
    levels: int = Field(
        8, ge=2, le=65536, title="Levels", description="How many values remain between 0 and 1."
    )

    obstacle = "rounding has a gradient of zero almost everywhere"

    def apply(self, images: np.ndarray) -> np.ndarray:
        steps = np.float32(self.levels - 1)
        return np.rint(images * steps) / steps

    def surrogates(self) -> dict[str, Surrogate]:
        return {"identity": identity}

    def describe(self) -> str:
        return f"quantisation to {self.levels} levels"
