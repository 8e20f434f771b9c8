from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import (
    Axis,
    Setting,
    Transform,
    between,
    require_colour,
)


class Hue(Transform):
    """Turn every colour around the HSV colour wheel. Grey stays as it is."""

    kind: Literal["hue"] = "hue"
    degrees: Annotated[Span, between(-180, 180)] = Field(
        (-20, 20), title="Degrees", description="At 120, red becomes green."
    )

    leaves_in_place = True

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("degrees", *self.degrees),)

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        if images.shape[1] == 1 or not setting["degrees"]:
            return images
        value = images.max(axis=1, keepdims=True)
        chroma = value - images.min(axis=1, keepdims=True)
        # Each channel is at its fullest within one sixth of the wheel from its own hue, and empty beyond two.
        apart = (_sixths(images, value, chroma) + np.float32(setting["degrees"] / 60) - _PRIMARIES) / 6
        distance = 6 * np.abs(apart - np.rint(apart))
        return value - chroma * np.clip(distance - 1, 0, 1)

    def require_shape(self, shape: tuple[int, ...]) -> None:
        require_colour(self.kind, shape)

    def describe(self) -> str:
        return f"hue shifts from {self.degrees[0]:g} to {self.degrees[1]:g} degrees"


_PRIMARIES = np.array([0, 2, 4], dtype=np.float32).reshape(3, 1, 1)


def _sixths(images: np.ndarray, value: np.ndarray, chroma: np.ndarray) -> np.ndarray:
    """The hue [N, 1, H, W], in sixths of the wheel from red."""
    red, green, blue = np.split(images, 3, axis=1)
    not_red = np.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    return np.where(value == red, green - blue, not_red) / np.maximum(chroma, np.float32(1e-30))
