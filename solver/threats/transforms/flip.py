from typing import Literal

import numpy as np
from pydantic import Field

from solver.threats.transforms import Axis, Geometric, Setting, Surface


class Flip(Geometric):
    """Mirror the image, or leave it as it is."""

    kind: Literal["flip"] = "flip"
    grid: int = Field(2, ge=2, le=10_000, title="Steps", description="A flip has only two values.")
    direction: Literal["horizontal", "vertical"] = Field(
        "horizontal", title="Direction", description="A horizontal flip swaps left and right."
    )

    reads_padding = False

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("flipped", 0, 1, is_whole=True),)

    def source(self, surface: Surface, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        sign = -1.0 if setting["flipped"] else 1.0
        return np.diag([1, sign] if self.direction == "horizontal" else [sign, 1]), np.zeros(2)

    def caption(self, setting: Setting) -> str:
        return f"{self.direction} flip" if setting["flipped"] else "no flip"

    def describe(self) -> str:
        return f"{self.direction} flips"
