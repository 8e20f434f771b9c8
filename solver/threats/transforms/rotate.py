import math
from typing import Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.resampling import sample_bilinear
from solver.threats.transforms import Axis, Setting, Transform


class Rotate(Transform):
    """Turn the image about its centre (bilinear, zero fill)."""

    kind: Literal["rotate"] = "rotate"
    degrees: Span = Field((-30, 30), title="Degrees", description="Positive angles turn anticlockwise.")

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("degrees", *self.degrees),)

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        angle = math.radians(setting["degrees"])
        cosine, sine = math.cos(angle), math.sin(angle)
        centre = (np.array(images.shape[-2:]) - 1) / 2
        down, across = np.indices(images.shape[-2:]) - centre[:, None, None]
        rows = centre[0] + cosine * down + sine * across
        columns = centre[1] - sine * down + cosine * across
        return sample_bilinear(images, rows, columns)

    def describe(self) -> str:
        return f"rotations from {self.degrees[0]:g} to {self.degrees[1]:g} degrees"
