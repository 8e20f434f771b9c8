from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import (
    Axis,
    Framed,
    Setting,
    Surface,
    between,
)


class Occlusion(Framed):
    """Cover a square of whole pixels, anywhere inside the frame."""

    kind: Literal["occlusion"] = "occlusion"
    grid: int = Field(
        4, ge=1, le=10_000, title="Steps", description="How many sizes, and places each way, to try."
    )
    side: Annotated[Span, between(0, 1)] = Field(
        (0.1, 0.3), title="Side", description="As a share of the image's shorter side."
    )
    fill: float = Field(
        0, ge=0, le=1, title="Fill", description="The square's grey. 0 is black and 1 is white."
    )

    def axes(self) -> tuple[Axis, ...]:
        return Axis("side", *self.side), Axis("across", 0, 1, None), Axis("down", 0, 1, None)

    def apply_on(self, surface: Surface, images: np.ndarray, setting: Setting) -> np.ndarray:
        (top, left), side = _square(surface, setting)
        covered = images.copy()
        surface.frame(covered)[..., top : top + side, left : left + side] = self.fill
        return covered

    def follow(self, surface: Surface, points: np.ndarray, setting: Setting) -> np.ndarray:
        corner, side = _square(surface, setting)
        past_corner = points + (surface.size / 2 - corner)[:, None]
        return np.where(((past_corner >= 0) & (past_corner < side)).all(axis=0), np.nan, points)

    def caption(self, setting: Setting) -> str:
        return f"cover a {setting['side']:.0%} square, {setting['across']:.0%} across and {setting['down']:.0%} down"

    def describe(self) -> str:
        return f"a square over {self.side[0]:g} to {self.side[1]:g} of the shorter side"


def _square(surface: Surface, setting: Setting) -> tuple[tuple[int, int], int]:
    """Its first row and column in the frame, and its side."""
    side = round(setting["side"] * min(surface.height, surface.width))
    top, left = setting["down"] * (surface.height - side), setting["across"] * (surface.width - side)
    return (round(top), round(left)), side
