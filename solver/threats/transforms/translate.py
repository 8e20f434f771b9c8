from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import Axis, Geometric, Setting, Surface, between


class Translate(Geometric):
    """Shift the image sideways and up or down."""

    kind: Literal["translate"] = "translate"
    pixels: Annotated[Span, between(-10_000, 10_000)] = Field(
        (-3, 3), title="Pixels", description="For both axes. Positive is right and down."
    )

    rank = 0

    def axes(self) -> tuple[Axis, ...]:
        return Axis("right", *self.pixels), Axis("down", *self.pixels)

    def source(self, surface: Surface, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        return np.eye(2), np.array([-setting["down"], -setting["right"]])

    def describe(self) -> str:
        return f"shifts from {self.pixels[0]:g} to {self.pixels[1]:g} pixels"
