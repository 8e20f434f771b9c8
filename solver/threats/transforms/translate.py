from typing import Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.resampling import sample_bilinear
from solver.threats.transforms import Axis, Setting, Transform


class Translate(Transform):
    """Shift the image sideways and up or down (bilinear, zero fill)."""

    kind: Literal["translate"] = "translate"
    pixels: Span = Field((-3, 3), title="Pixels", description="For both axes. Positive is right and down.")

    def axes(self) -> tuple[Axis, ...]:
        return Axis("right", *self.pixels), Axis("down", *self.pixels)

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        rows, columns = np.mgrid[: images.shape[-2], : images.shape[-1]]
        return sample_bilinear(images, rows - setting["down"], columns - setting["right"])

    def describe(self) -> str:
        return f"shifts from {self.pixels[0]:g} to {self.pixels[1]:g} pixels"
