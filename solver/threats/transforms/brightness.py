from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from solver.records import Span
from solver.threats.transforms import Axis, Setting, Transform, between


class Brightness(Transform):
    """Add one amount to every value, and clip to 0..1."""

    kind: Literal["brightness"] = "brightness"
    amount: Annotated[Span, between(-1, 1)] = Field(
        (-0.2, 0.2), title="Amount", description="On the 0..1 scale. Positive is lighter."
    )

    leaves_in_place = True

    def axes(self) -> tuple[Axis, ...]:
        return (Axis("amount", *self.amount),)

    def apply(self, images: np.ndarray, setting: Setting) -> np.ndarray:
        return np.clip(images + np.float32(setting["amount"]), 0, 1)

    def caption(self, setting: Setting) -> str:
        return f"brightness {setting['amount']:+.4g}"

    def describe(self) -> str:
        return f"brightness changes from {self.amount[0]:g} to {self.amount[1]:g}"
