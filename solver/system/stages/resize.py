from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from solver.models.resampling import Method, Side, along_both_axes, resized, resizing_matrix
from solver.system.stages import Shape, Stage

if TYPE_CHECKING:
    from torch import Tensor


class Resize(Stage):
    """Resize as Pillow does, with antialiasing, but without rounding or clipping the values."""

    kind: Literal["resize"] = "resize"
    height: Side = Field(224, title="Height", description="In pixels.")
    width: Side | None = Field(None, title="Width", description="By default, the same as the height.")
    method: Method = Field("bilinear", title="Method", description="How values between pixels are found.")

    @property
    def _size(self) -> tuple[int, int]:
        return self.height, self.width or self.height

    def apply(self, images: np.ndarray) -> np.ndarray:
        return resized(images, *self._size, self.method)

    def differentiable(self, images: "Tensor") -> "Tensor":
        sides = zip(images.shape[2:], self._size, strict=True)
        return along_both_axes(images, *(resizing_matrix(*side, self.method) for side in sides))

    def output_shape(self, shape: Shape) -> Shape:
        return (shape[0], *self._size)

    def describe(self) -> str:
        return "resizing to {}x{}".format(*self._size)
