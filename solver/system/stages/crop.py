from typing import TYPE_CHECKING, Literal

import numpy as np
from pydantic import Field

from solver.models.resampling import LONGEST_SIDE, Side
from solver.system.stages import Shape, Stage

if TYPE_CHECKING:
    from torch import Tensor


class Crop(Stage):
    """Keep a rectangle: by default the central one, with an odd margin's extra pixel at the bottom or right."""

    kind: Literal["crop"] = "crop"
    height: Side = Field(224, title="Height", description="In pixels.")
    width: Side | None = Field(None, title="Width", description="By default, the same as the height.")
    top: int | None = Field(
        None, ge=0, le=LONGEST_SIDE, title="Top", description="The first row kept. By default, centred."
    )
    left: int | None = Field(
        None, ge=0, le=LONGEST_SIDE, title="Left", description="The first column kept. By default, centred."
    )

    @property
    def _size(self) -> tuple[int, int]:
        return self.height, self.width or self.height

    def apply(self, images: np.ndarray) -> np.ndarray:
        rows, columns = self._window(images.shape[2:])
        return images[..., rows, columns]

    def differentiable(self, images: "Tensor") -> "Tensor":
        rows, columns = self._window(images.shape[2:])
        return images[..., rows, columns]

    def output_shape(self, shape: Shape) -> Shape:
        spans = zip(self._window(shape[1:]), shape[1:], strict=True)
        if any(span.start < 0 or span.stop > side for span, side in spans):
            raise ValueError(
                f"{self.describe()} reaches outside images of {shape[1]}x{shape[2]}. Crop less, or resize first."
            )
        return (shape[0], *self._size)

    def _window(self, sides: Shape) -> list[slice]:
        return list(map(_span, sides, self._size, (self.top, self.left)))

    def describe(self) -> str:
        return "cropping to {}x{}".format(*self._size)


def _span(side: int, kept: int, start: int | None) -> slice:
    start = (side - kept) // 2 if start is None else start
    return slice(start, start + kept)
