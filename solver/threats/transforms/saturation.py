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

LUMA = (0.299, 0.587, 0.114)
"""The weights of red, green and blue in ITU-R BT.601, which Pillow uses too."""


class Saturation(Transform):
    """Multiply every colour's distance from the grey that is as bright, and clip to 0..1."""

    kind: Literal["saturation"] = "saturation"
    factor: Annotated[Span, between(0, 100)] = Field(
        (0.5, 1.5), title="Factor", description="1 changes nothing, and 0 leaves no colour."
    )

    leaves_in_place = True

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("factor", *self.factor, neutral=1),)

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        if images.shape[1] == 1:
            return images
        factor = setting["factor"]
        grey = sum(images[:, [channel]] * np.float32(weight) for channel, weight in enumerate(LUMA))
        return np.clip(images * np.float32(factor) + grey * np.float32(1 - factor), 0, 1)

    def require_shape(self, shape: tuple[int, ...]) -> None:
        require_colour(self.kind, shape)

    def caption(self, setting: Setting) -> str:
        return f"saturation times {setting['factor']:.4g}"

    def describe(self) -> str:
        return f"saturation factors from {self.factor[0]:g} to {self.factor[1]:g}"
