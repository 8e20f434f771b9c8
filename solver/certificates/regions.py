"""Sets of inputs, and how small a linear function can be on each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from solver.certificates.network import ROUNDOFF

_SQUARED_UNDERFLOW = 2.0**-480  # more than a Euclidean length can lose when squares underflow


@dataclass(frozen=True)
class Box:
    """The points between two flat float64 arrays. A subclass is a part of its box, with a better `least`."""

    lower: np.ndarray
    upper: np.ndarray

    @property
    def is_empty(self) -> bool:
        """True only if it certainly is."""
        return False

    @property
    def rounding(self) -> float:
        """Twice the share of its terms' magnitudes that a sum over the inputs can lose."""
        return 2 * (len(self.lower) + 8) * ROUNDOFF

    def least(self, coefficients: np.ndarray) -> np.ndarray:
        """[rows]: lower bounds on point @ `coefficients` [inputs, rows], with their own rounding taken off."""
        error = self.rounding * np.maximum(np.abs(self.lower), np.abs(self.upper))
        centre, radius = (self.upper + self.lower) / 2, (self.upper - self.lower) / 2
        return centre @ coefficients - (radius + error) @ np.abs(coefficients)

    def halves(self, axis: int, at: float) -> tuple[Self, Self]:
        """Two parts that cover the whole."""
        upper, lower = self.upper.copy(), self.lower.copy()
        upper[axis] = lower[axis] = np.clip(at, self.lower[axis], self.upper[axis])
        return replace(self, upper=upper), replace(self, lower=lower)


@dataclass(frozen=True)
class Ball(Box):
    """The part of the box within `radius` of `centre`, in norm 1 or 2."""

    centre: np.ndarray
    norm: int
    radius: float

    @property
    def nearest(self) -> np.ndarray:
        return np.clip(self.centre, self.lower, self.upper)

    @property
    def spare(self) -> float:
        """radius ** norm, less what it takes to reach the box, rounded up.

        On each axis, the way from the centre to any point of the box passes `nearest`. So the set lies within
        spare ** (1 / norm) of `nearest`.
        """
        spent = np.sum(np.abs(self.nearest - self.centre) ** self.norm) * (1 - self.rounding)
        return float(((self.radius + _SQUARED_UNDERFLOW) * (1 + self.rounding)) ** self.norm - spent)

    @property
    def is_empty(self) -> bool:
        return self.spare < 0

    def least(self, coefficients: np.ndarray) -> np.ndarray:
        """Each coefficient's size is cut in two. The ball limits what one part can lose, and the box the other.

        That is sound for any cut, so nothing rests on how `_cut_l1` and `_cut_l2` round.
        """
        nearest, sizes, radius = self.nearest, np.abs(coefficients.T), self.spare ** (1 / self.norm)
        room = np.where(coefficients.T > 0, nearest - self.lower, self.upper - nearest)
        on_ball = np.fmin(sizes, (_cut_l1 if self.norm == 1 else _cut_l2)(sizes, room, radius))
        dual = on_ball.max(axis=1) if self.norm == 1 else np.linalg.norm(on_ball, axis=1) + _SQUARED_UNDERFLOW
        loss = np.vecdot(sizes - on_ball, room) + radius * dual
        return nearest @ coefficients - loss - self.rounding * (sizes @ np.abs(nearest) + loss)


def _cut_l1(sizes: np.ndarray, room: np.ndarray, radius: float) -> np.ndarray:
    """The size at which the radius runs out, when the inputs with the largest move as far as they can."""
    order = np.argsort(-sizes, axis=1)
    is_spent = np.take_along_axis(room, order, axis=1).cumsum(axis=1) > radius
    return (np.take_along_axis(sizes, order, axis=1) * is_spent).max(axis=1, keepdims=True)


def _cut_l2(sizes: np.ndarray, room: np.ndarray, radius: float) -> np.ndarray:
    """Each input moves by one step times its size, until the box stops it. The step spends the whole radius."""
    order = np.argsort(room / sizes, axis=1)
    rooms, squares = (np.take_along_axis(each**2, order, axis=1) for each in (room, sizes))
    stopped, moving = rooms.cumsum(axis=1) - rooms, squares[:, ::-1].cumsum(axis=1)[:, ::-1]
    steps = np.sqrt(np.fmax((radius**2 - stopped) / moving, 0))
    box_is_inside = rooms.sum(axis=1, keepdims=True) <= radius**2
    return np.where(box_is_inside, 0, room / steps.max(axis=1, keepdims=True))
