from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.models.resampling import along_both_axes
from solver.system.stages import Stage

if TYPE_CHECKING:
    from torch import Tensor


class Gaussian(Stage):
    """Blur each channel with a Gaussian kernel. Edges are repeated."""

    model_config = ConfigDict(title="Gaussian filter")

    kind: Literal["gaussian"] = "gaussian"
    sigma: float = Field(1.0, ge=0.01, le=50, title="Standard deviation", description="In pixels.")
    radius: int | None = Field(
        None,
        ge=1,
        le=200,
        title="Radius",
        description="The kernel is 2 x radius + 1 pixels wide. By default, four standard deviations.",
    )

    def apply(self, images: np.ndarray) -> np.ndarray:
        return self._blurred(images, axes=(2, 3))

    def differentiable(self, images: "Tensor") -> "Tensor":
        return along_both_axes(images, *(self._blurred(np.eye(side), (0,)) for side in images.shape[2:]))

    def _blurred(self, values: np.ndarray, axes: tuple[int, ...]) -> np.ndarray:
        from scipy.ndimage import gaussian_filter  # slow to import, and parsing a protocol does not need it

        return gaussian_filter(values, self.sigma, mode="nearest", radius=self.radius, axes=axes)

    def describe(self) -> str:
        return f"a Gaussian filter of {self.sigma:g} px"
