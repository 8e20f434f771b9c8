from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import Axis, Framed, Setting, Surface, between


class Contrast(Framed):
    """Multiply every value's distance from a centre, and clip to 0..1."""

    kind: Literal["contrast"] = "contrast"
    factor: Annotated[Span, between(0, 100)] = Field(
        (0.7, 1.3), title="Factor", description="1 changes nothing, and 0 leaves a flat grey."
    )
    about: Literal["centre", "mean"] = Field(
        "centre", title="About", description="The fixed centre, or the mean of all the image's values."
    )
    centre: float = Field(0.5, ge=0, le=1, title="Centre", description="The value that stays as it is.")

    leaves_in_place = True

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("factor", *self.factor, neutral=1),)

    def apply_on(self, surface: Surface, images: np.ndarray, setting: Setting) -> np.ndarray:
        """`x * factor + centre * (1 - factor)`, a form in which a factor of 1 changes no bit."""
        factor = setting["factor"]
        offsets = (self._centres(surface.frame(images)) * (1 - factor)).astype(np.float32)
        return np.clip(images * np.float32(factor) + offsets.reshape(-1, 1, 1, 1), 0, 1)

    def _centres(self, images: np.ndarray) -> np.ndarray:
        if self.about == "centre":
            return np.array([self.centre])
        # One image at a time, since the order of a sum would otherwise depend on the batch.
        return np.array([image.astype(np.float64, order="C").mean() for image in images])

    def caption(self, setting: Setting) -> str:
        return f"contrast times {setting['factor']:.4g}"

    def describe(self) -> str:
        return f"contrast factors from {self.factor[0]:g} to {self.factor[1]:g}"
