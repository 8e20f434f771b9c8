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


class Scale(Geometric):
    """Enlarge or shrink the image about its centre."""

    kind: Literal["scale"] = "scale"
    factor: Annotated[Span, between(0.05, 20)] = Field(
        (0.8, 1.2), title="Factor", description="Above 1, things grow."
    )

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("factor", *self.factor, neutral=1),)

    def source(self, surface: Surface, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        return np.eye(2) / setting["factor"], np.zeros(2)

    def caption(self, setting: Setting) -> str:
        return f"scale times {setting['factor']:.4g}"

    def describe(self) -> str:
        return f"scaling by {self.factor[0]:g} to {self.factor[1]:g}"
