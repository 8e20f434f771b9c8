import math
from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.models.resampling import Method, Side, along_both_axes, resized, resizing_matrix
from solver.system.stages import RandomStage, Shape

if TYPE_CHECKING:
    from torch import Tensor


class RandomResizePad(RandomStage):
    """Resize to a random size, and put the result at a random place on a canvas of zeros (Xie et al. 2018)."""

    model_config = ConfigDict(title="Random resize and pad")

    kind: Literal["random_resize_pad"] = "random_resize_pad"
    smallest: float = Field(
        0.9, gt=0, le=1, title="Smallest size", description="As a share of the canvas's side."
    )
    size: Side | None = Field(
        None, title="Canvas", description="The side of a square canvas. By default, the image's own shape."
    )
    method: Method = Field("bilinear", title="Method", description="How values between pixels are found.")

    def draw(self, shape: Shape, stream: np.random.Generator) -> np.ndarray:
        """[2, 2]: for each axis, where the image starts and how long it is."""
        canvas = np.array(self.output_shape(shape)[1:])
        longest = canvas.max()
        side = stream.integers(max(1, math.ceil(round(self.smallest * longest, 9))), longest, endpoint=True)
        lengths = np.maximum(1, np.rint(canvas * side / longest)).astype(np.int64)
        return np.stack([stream.integers(0, canvas - lengths, endpoint=True), lengths], axis=1)

    def apply_drawn(self, images: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        canvases = np.zeros((len(images), *self.output_shape(images.shape[1:])), np.float32)
        for canvas, image, ((top, height), (left, width)) in zip(canvases, images, drawn, strict=True):
            canvas[:, top : top + height, left : left + width] = resized(image, height, width, self.method)
        return canvases

    def differentiable_drawn(self, images: "Tensor", drawn: np.ndarray) -> "Tensor":
        canvas = self.output_shape(tuple(images.shape[1:]))[1:]
        return along_both_axes(images, *map(self._matrices, images.shape[2:], canvas, drawn.swapaxes(0, 1)))

    def _matrices(self, before: int, after: int, spans: np.ndarray) -> np.ndarray:
        """[N, 1, after, before], for one axis."""
        matrices = np.zeros((len(spans), 1, after, before), np.float32)
        for matrix, (start, length) in zip(matrices, spans.tolist(), strict=True):
            matrix[0, start : start + length] = resizing_matrix(before, length, self.method)
        return matrices

    def output_shape(self, shape: Shape) -> Shape:
        return (shape[0], self.size, self.size) if self.size else shape

    def describe(self) -> str:
        return "random resizing and padding"
