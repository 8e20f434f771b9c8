"""What every norm ball shares. Each is cut off at 0 and 1."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from solver.access import Access
from solver.encoding import TOP_LEVEL, Encoding, ImageEncoding, exact_levels, from_levels
from solver.evidence import Check
from solver.questions import Neighbourhood, Point
from solver.threats.base import Parameters
from solver.threats.norms import Norm, into_ball
from solver.threats.provable import Provable

SUM_ERROR = 2.0**-50
"""More than float64 can lose in one sum of numbers no larger than 1."""
NORM_ERROR = 1e-9
"""More than the share of itself that a norm can lose in float64."""
LEVEL_ERROR = 2.0**-24
"""The most by which a difference of two 8-bit values in float32 departs from its whole number of levels."""


class Ball(Provable):
    encoding: ImageEncoding = Field(
        Encoding.FLOAT32,
        title="Encoding",
        description="Whether the attacker sends any numbers or an 8-bit image.",
    )

    ball_norm: ClassVar[Norm]
    methods = ("attack", "verify", "baseline")

    def usual_methods(self) -> tuple[str, ...]:
        return ("attack", "verify") if self.access is Access.GRADIENTS else ("attack",)

    @property
    def radius(self) -> float:
        raise NotImplementedError

    def condition(self) -> str:
        """The referee's check, in words."""
        raise NotImplementedError

    def checks(self, original: np.ndarray, image: np.ndarray, parameters: Parameters) -> list[Check]:
        return [Check(self.condition(), self._holds(original, image))]

    def box(self, originals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Float64 limits that contain every member of the set."""
        centre = originals.astype(np.float64)
        if self.encoding is Encoding.UINT8:
            lower, upper = self.limits(originals)
            return np.minimum(lower, centre), np.maximum(upper, centre)
        return np.clip(centre - self.radius - SUM_ERROR, 0, 1), np.clip(
            centre + self.radius + SUM_ERROR, 0, 1
        )

    def covering_radius(self, size: int) -> float:
        """A radius that, in real arithmetic, holds every image of `size` values that the referee would pass."""
        levels = LEVEL_ERROR * size ** (1 / self.ball_norm.order) if self.encoding is Encoding.UINT8 else 0
        return self.radius * (1 + NORM_ERROR) + levels

    def domain(self, original: np.ndarray) -> Neighbourhood:
        if self.ball_norm is Norm.LINF:
            return Neighbourhood(*self.box(original))
        return Neighbourhood(*self.box(original), self.ball_norm.order, self.covering_radius(original.size))

    def realise(self, original: np.ndarray, point: Point) -> tuple[np.ndarray, Parameters]:
        return self.project(original, point.image), []

    def limits(self, originals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and greatest value that the encoding can hold, for each pixel, within the radius."""
        return self._furthest(originals, -1, self.radius), self._furthest(originals, +1, self.radius)

    def project(self, original: np.ndarray, point: np.ndarray) -> np.ndarray:
        """A member of the set, as the encoding holds it, that is close to `point`."""
        nearest = np.clip(self.encoding.round(point), *self.limits(original))
        if self._holds(original, nearest):
            return nearest
        centre = original.astype(np.float64)[None]
        room, radius = (-centre, 1 - centre), self.radius * (1 - NORM_ERROR)
        (change,) = into_ball(point - centre, room, self.ball_norm, radius)
        # Rounding each pixel towards the original cannot lengthen the change.
        return np.where(change < 0, *(self._furthest(original, side, np.abs(change)) for side in (-1, +1)))

    def _holds(self, original: np.ndarray, image: np.ndarray) -> bool:
        return self.ball_norm.of(self.encoding.change(image, original)) <= self.radius

    def _furthest(self, originals: np.ndarray, direction: int, reach: float | np.ndarray) -> np.ndarray:
        if self.encoding is Encoding.UINT8:
            levels = np.rint(exact_levels(originals) + direction * reach * TOP_LEVEL)
            nearest = from_levels(np.clip(levels, 0, TOP_LEVEL))
            one_back = from_levels(np.clip(levels - direction, 0, TOP_LEVEL))
        else:
            nearest = np.clip(originals.astype(np.float64) + direction * reach, 0, 1).astype(np.float32)
            one_back = np.nextafter(nearest, originals)
        overshoots = direction * self.encoding.change(nearest, originals) > reach
        return np.where(overshoots, one_back, nearest)

    def extremes(self, original: np.ndarray) -> list[tuple[str, np.ndarray]]:
        stream = np.random.default_rng(0)
        # Unequal sizes make an L1 ball spend itself on a few pixels, as an attacker would.
        sizes = 1 + 100 * stream.random(original.shape)
        speckle = np.where(stream.random(original.shape) < 0.5, -sizes, sizes)
        flattening = np.where(original > original.mean(), -sizes, sizes)
        return [
            ("Noise at the limit", self.project(original, original + speckle)),
            ("Less contrast, at the limit", self.project(original, original + flattening)),
        ]
