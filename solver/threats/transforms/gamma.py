from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import (
    Axis,
    Setting,
    Transform,
    between,
)


class Gamma(Transform):
    """Raise every value to a power."""

    kind: Literal["gamma"] = "gamma"
    power: Annotated[Span, between(0.05, 20)] = Field(
        (0.6, 1.4), title="Power", description="Above 1, the middle tones darken."
    )

    leaves_in_place = True

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("power", *self.power, neutral=1),)

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        # In float32 the last bit would depend on which of the processor's routines NumPy picks.
        return np.power(images, setting["power"], dtype=np.float64).astype(np.float32)

    def caption(self, setting: Setting) -> str:
        return f"gamma {setting['power']:.4g}"

    def describe(self) -> str:
        return f"gamma from {self.power[0]:g} to {self.power[1]:g}"
