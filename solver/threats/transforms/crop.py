from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.resampling import Padding, Sampler
from solver.threats.transforms import (
    Axis,
    Geometric,
    Setting,
    Surface,
    between,
)


class Crop(Geometric):
    """Keep a window of the frame, anywhere inside it, and stretch that to fill the frame."""

    kind: Literal["crop"] = "crop"
    grid: int = Field(
        3, ge=1, le=10_000, title="Steps", description="How many sizes, and places each way, to try."
    )
    side: Annotated[Span, between(0.05, 1)] = Field(
        (0.7, 0.9), title="Side", description="The share of the height, and of the width, that is kept."
    )

    reads_padding = False

    def axes(self) -> tuple[Axis, ...]:
        return Axis("side", *self.side, neutral=1), Axis("across", 0, 1, None), Axis("down", 0, 1, None)

    def source(self, surface: Surface, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
        place = np.array([setting["down"], setting["across"]]) - 0.5
        return np.eye(2) * setting["side"], place * (1 - setting["side"]) * surface.size

    def apply_on(self, surface: Surface, images: np.ndarray, setting: Setting) -> np.ndarray:
        """What is cut away is gone even on an enlarged canvas. The window holds no padding, so none may seep in."""
        sampler = Sampler(surface.sampler.interpolation, Padding.EDGE)
        return surface.enlarge(sampler.warp(surface.frame(images), *self.source(surface, setting)))

    def follow(self, surface: Surface, points: np.ndarray, setting: Setting) -> np.ndarray:
        return super().follow(replace(surface, margin=0), points, setting)

    def reach(self, surface: Surface, extent: np.ndarray) -> np.ndarray:
        return surface.size / 2

    def caption(self, setting: Setting) -> str:
        return f"crop to {setting['side']:.0%}, {setting['across']:.0%} across and {setting['down']:.0%} down"

    def describe(self) -> str:
        return f"crops that keep {self.side[0]:g} to {self.side[1]:g} of each side"
