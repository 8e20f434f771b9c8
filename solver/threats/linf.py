from typing import Literal

import numpy as np
from pydantic import ConfigDict, Field, field_validator

from solver.encoding import TOP_LEVEL, Encoding, exact_levels, from_levels
from solver.evidence import Check
from solver.records import Amount, write_amount
from solver.threats.base import Parameters, Threat

# More than float64 can lose in one sum of numbers no larger than 1.
SUM_ERROR = 2.0**-50


class LInf(Threat):
    """Every pixel may change by a small amount."""

    model_config = ConfigDict(title="Small pixel changes")

    family: Literal["linf"] = "linf"
    epsilon: Amount = Field(
        title="Largest change to a pixel (epsilon)",
        description="On the 0..1 scale, as a number such as 0.1 or a fraction such as 8/255.",
    )
    encoding: Encoding = Field(
        Encoding.FLOAT32,
        title="Encoding",
        description="Whether the attacker sends any numbers or an 8-bit image.",
    )

    methods = ("attack", "verify")
    may_assume_validity = True

    @field_validator("epsilon")
    @classmethod
    def _on_the_unit_scale(cls, epsilon: float) -> float:
        if epsilon < 0:
            raise ValueError("cannot be negative")
        if epsilon > 1:
            raise ValueError(
                f'pixels run from 0 to 1, so for {epsilon:g} grey levels write "{epsilon:g}/255"'
            )
        return epsilon

    def box(self, originals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Float64 limits that contain every member of the set: what a proof has to cover."""
        if self.encoding is Encoding.UINT8:
            lower, upper = self.limits(originals)
            return np.minimum(lower, originals).astype(np.float64), np.maximum(upper, originals).astype(
                np.float64
            )
        centre, radius = originals.astype(np.float64), self.epsilon + SUM_ERROR
        return np.clip(centre - radius, 0, 1), np.clip(centre + radius, 0, 1)

    def limits(self, originals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest value that the encoding can hold, for each pixel, within the set."""
        return self._furthest(originals, -1), self._furthest(originals, +1)

    def _furthest(self, originals: np.ndarray, direction: int) -> np.ndarray:
        if self.encoding is Encoding.UINT8:
            levels = np.rint(exact_levels(originals) + direction * self.epsilon * TOP_LEVEL)
            nearest, one_back = (
                from_levels(np.clip(at, 0, TOP_LEVEL)) for at in (levels, levels - direction)
            )
        else:
            nearest = np.clip(originals.astype(np.float64) + direction * self.epsilon, 0, 1).astype(
                np.float32
            )
            one_back = np.nextafter(nearest, originals)
        overshoots = direction * self.encoding.change(nearest, originals) > self.epsilon
        return np.where(overshoots, one_back, nearest)

    def project(self, original: np.ndarray, point: np.ndarray) -> np.ndarray:
        """The member of the set, as the encoding holds it, that is nearest to `point`."""
        return np.clip(self.encoding.round(point), *self.limits(original))

    def checks(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[Check]:
        within = self.distance(original, image, parameters) <= self.epsilon
        return [Check(f"No pixel changed by more than {write_amount(self.epsilon)}", within)]

    def distance(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> float:
        return float(np.abs(self.encoding.change(image, original)).max())

    def extremes(self, original: np.ndarray) -> list[tuple[str, np.ndarray]]:
        lower, upper = self.limits(original)
        speckle = np.random.default_rng(0).random(original.shape) < 0.5
        return [
            ("Every pixel at a limit", np.where(speckle, lower, upper)),
            ("Least contrast", np.where(original > original.mean(), lower, upper)),
        ]

    def describe(self) -> str:
        return f"changes of up to {write_amount(self.epsilon)} to every pixel"
