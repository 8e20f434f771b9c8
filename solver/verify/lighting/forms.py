"""Affine arithmetic (de Figueiredo and Stolfi 2004): values as linear functions of a cell's parameters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.verify.box import Box, enclose
from solver.verify.relaxation import parallel

_ROUNDING = 2.0**-40  # relative; far more than the float64 rounding of one operation here


@dataclass(frozen=True)
class Form:
    """In each of N cells, each value is within `slack` of `centre + slopes @ t`.

    `t` is the parameters' place in the cell, from -1 to 1 on each axis. `centre` and `slack` are [N, values], and
    `slopes` is [N, values, axes].
    """

    centre: np.ndarray
    slopes: np.ndarray
    slack: np.ndarray

    @classmethod
    def within(cls, ranges: Box, axes: int) -> "Form":
        return cls(ranges.centre, np.zeros((*ranges.lower.shape, axes)), ranges.radius)._padded(
            ranges.magnitude
        )

    @classmethod
    def parameter(cls, cells: Box, axis: int) -> "Form":
        """[N, 1], from cells [N, axes]."""
        slopes = cells.radius[:, None] * (np.arange(cells.lower.shape[1]) == axis)
        return cls(cells.centre[:, [axis]], slopes, _ROUNDING * cells.magnitude[:, [axis]])

    def __getitem__(self, index: Any) -> "Form":
        return Form(self.centre[index], self.slopes[index], self.slack[index])

    @property
    def swing(self) -> np.ndarray:
        return np.abs(self.slopes).sum(axis=2) + self.slack

    @property
    def size(self) -> np.ndarray:
        return np.abs(self.centre) + self.swing

    @property
    def range(self) -> Box:
        return enclose(self.centre, self.swing + _ROUNDING * self.size)

    def __add__(self, other: "Form") -> "Form":
        total = Form(self.centre + other.centre, self.slopes + other.slopes, self.slack + other.slack)
        return total._padded(self.size + other.size)

    def __sub__(self, other: "Form") -> "Form":
        return self + Form(-other.centre, -other.slopes, other.slack)

    def __mul__(self, other: "Form") -> "Form":
        slopes = self.slopes * other.centre[..., None] + other.slopes * self.centre[..., None]
        slack = (
            self.slack * np.abs(other.centre) + other.slack * np.abs(self.centre) + self.swing * other.swing
        )
        return Form(self.centre * other.centre, slopes, slack)._padded(self.size * other.size)

    def mean(self, weights: np.ndarray) -> "Form":
        """[N, 1], with `weights` [values] that are not negative and sum to 1."""
        parts = self.centre @ weights, weights @ self.slopes, self.slack @ weights
        return Form(*(part[:, None] for part in parts))._padded(len(weights) * (self.size @ weights)[:, None])

    def widened(self, error: Any) -> "Form":
        return Form(self.centre, self.slopes, self.slack + error)

    def clipped(self) -> "Form":
        """To 0..1. The line takes the chord's slope, and is furthest from the curve at an end or a knee."""
        lower, upper = self.range.lower, self.range.upper
        rise = np.clip(upper, 0, 1) - np.clip(lower, 0, 1)
        slope = np.divide(rise, upper - lower, out=np.zeros_like(rise), where=upper > lower)
        places = np.stack([lower, upper, np.clip(0, lower, upper), np.clip(1, lower, upper)])
        misses = np.clip(places, 0, 1) - slope * places
        miss = Box(misses.min(axis=0), misses.max(axis=0))
        line = Form(
            slope * self.centre + miss.centre,
            slope[..., None] * self.slopes,
            slope * self.slack + miss.radius,
        )
        return line._padded(self.size + 1)

    def rectified(self, ranges: Box) -> "Form":
        """Through a ReLU, for values that also lie in `ranges`."""
        lines = parallel(ranges)
        slope, half_gap = lines.slope, lines.gap / 2
        line = Form(
            slope * self.centre + half_gap, slope[..., None] * self.slopes, slope * self.slack + half_gap
        )
        return line._padded(line.size + slope * self.size).or_within(ranges.rectified())

    def or_within(self, ranges: Box) -> "Form":
        """Plain `ranges` take the place of any value whose slack alone is as wide."""
        plain, is_tighter = Form.within(ranges, self.slopes.shape[2]), ranges.radius <= self.slack
        return Form(
            np.where(is_tighter, plain.centre, self.centre),
            np.where(is_tighter[..., None], 0, self.slopes),
            np.where(is_tighter, plain.slack, self.slack),
        )

    def _padded(self, size: np.ndarray) -> "Form":
        return self.widened(_ROUNDING * size)
