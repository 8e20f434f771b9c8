import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import (
    Axis,
    Geometric,
    Setting,
    Surface,
    between,
)


class Shear(Geometric):
    """Slant the image about its centre."""

    kind: Literal["shear"] = "shear"
    degrees: Annotated[Span, between(-80, 80)] = Field(
        (-15, 15),
        title="Degrees",
        description="Positive angles move the top to the right, or the left side down.",
    )
    direction: Literal["horizontal", "vertical"] = Field(
        "horizontal", title="Direction", description="Which way the pixels slide."
    )

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("degrees", *self.degrees),)

    def source(self, surface: Surface, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        slant = np.array([[1, 0], [round(math.tan(math.radians(setting["degrees"])), 12), 1]])
        return slant if self.direction == "horizontal" else slant.T, np.zeros(2)

    def describe(self) -> str:
        return f"{self.direction} shears from {self.degrees[0]:g} to {self.degrees[1]:g} degrees"
