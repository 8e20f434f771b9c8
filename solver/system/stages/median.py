from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.system.medians import margins, medians
from solver.system.stages import Stage, Surrogate, identity

if TYPE_CHECKING:
    from torch import Tensor


class Median(Stage):
    """Replace each value by the median of a square around it, channel by channel. Edges are repeated."""

    model_config = ConfigDict(title="Median filter")

    kind: Literal["median"] = "median"
    size: int = Field(
        3,
        ge=1,
        le=15,
        title="Size",
        description="The square's side, in pixels. An even size takes the greater of the two middle values.",
    )

    def apply(self, images: np.ndarray) -> np.ndarray:
        return medians(np.pad(images, [(0, 0), (0, 0), *[margins(self.size)] * 2], mode="edge"), self.size)

    def differentiable(self, images: "Tensor") -> "Tensor":
        from solver.system.derivatives.median import median

        return median(images, self.size)

    def surrogates(self) -> dict[str, Surrogate]:
        return {"smooth": self._box_blur, "identity": identity}

    def _box_blur(self, images: "Tensor") -> "Tensor":
        from solver.system.derivatives.median import box_blur

        return box_blur(images, self.size)

    def describe(self) -> str:
        return f"a {self.size}x{self.size} median filter"
