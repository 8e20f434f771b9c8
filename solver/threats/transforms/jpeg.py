from typing import Annotated, Literal

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from solver.records import Span
from solver.system.stages import jpeg
from solver.threats.transforms import (
    Axis,
    Framed,
    Setting,
    Surface,
    between,
    require_colour,
)

BLOCK = 16
"""The side of the codec's largest blocks, which must fall on the frame as they would with no margin."""


class Jpeg(Framed):
    """Compress and decompress with Pillow's JPEG codec, on round(255 x). Grey stays grey."""

    model_config = ConfigDict(title="JPEG")

    kind: Literal["jpeg"] = "jpeg"
    quality: Annotated[Span, between(1, 100)] = Field(
        (30, 90), title="Quality", description="Whole numbers from 1, the coarsest, to 100."
    )

    leaves_in_place = True

    @field_validator("quality")
    @classmethod
    def _whole(cls, quality: tuple[float, float]) -> tuple[float, float]:
        if any(end % 1 for end in quality):
            raise ValueError("both ends should be whole numbers")
        return quality

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("quality", *self.quality, neutral=100, is_whole=True),)

    def apply_on(self, surface: Surface, images: np.ndarray, setting: Setting) -> np.ndarray:
        lead = -surface.margin % BLOCK
        aligned = np.pad(images, [(0, 0), (0, 0), (lead, 0), (lead, 0)], "edge")
        return jpeg.Jpeg(quality=int(setting["quality"])).apply(aligned)[..., lead:, lead:]

    def require_shape(self, shape: tuple[int, ...]) -> None:
        require_colour(self.kind, shape)

    def caption(self, setting: Setting) -> str:
        return f"JPEG quality {setting['quality']:g}"

    def describe(self) -> str:
        return f"JPEG at qualities from {self.quality[0]:g} to {self.quality[1]:g}"
