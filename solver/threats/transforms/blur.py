from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.system.stages.gaussian import Gaussian
from solver.threats.transforms import (
    Axis,
    Setting,
    Transform,
    between,
)

NARROWEST = 0.125
"""Below this, a kernel that ends at four standard deviations is one pixel wide."""


class Blur(Transform):
    """Blur each channel with a Gaussian kernel. Edges are repeated, whatever the padding."""

    kind: Literal["blur"] = "blur"
    sigma: Annotated[Span, between(0, 50)] = Field(
        (0, 1.5), title="Standard deviation", description="In pixels. 0 changes nothing."
    )

    leaves_in_place = True

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("sigma", *self.sigma),)

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        sigma = setting["sigma"]
        return images if sigma < NARROWEST else np.clip(Gaussian(sigma=sigma).apply(images), 0, 1)

    def caption(self, setting: Setting) -> str:
        return f"blur {setting['sigma']:.4g} px"

    def describe(self) -> str:
        return f"Gaussian blurs from {self.sigma[0]:g} to {self.sigma[1]:g} pixels"
