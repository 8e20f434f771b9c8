import math
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import Axis, Geometric, Setting, Surface, between


class Rotate(Geometric):
    """Turn the image about its centre."""

    kind: Literal["rotate"] = "rotate"
    degrees: Annotated[Span, between(-360, 360)] = Field(
        (-30, 30), title="Degrees", description="Positive angles turn anticlockwise."
    )

    rank = 0

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("degrees", *self.degrees),)

    def source(self, surface: Surface, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        angle = math.radians(setting["degrees"])
        # Rounding makes quarter turns exact, and hides the last bit, in which maths libraries differ.
        cosine, sine = round(math.cos(angle), 12), round(math.sin(angle), 12)
        return np.array([[cosine, sine], [-sine, cosine]]), np.zeros(2)

    def describe(self) -> str:
        return f"rotations from {self.degrees[0]:g} to {self.degrees[1]:g} degrees"
