"""Linear bounds on a ReLU whose input lies in a known range."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.verify.box import Box

_ROUND_UP = 1 + 2.0**-50


@dataclass(frozen=True)
class Relaxation:
    """lower_slope * z <= relu(z) <= slope * z + gap, exactly, for every z in range.

    `slope` and `gap` are [N, units]. `lower_slope` is anything in 0..1, of shape [N, 1 or rows, units]. If it
    is None the two lines are parallel (Wong and Kolter 2018), and one substitution bounds both sides.

    `multipliers`, shaped like `lower_slope`, bring in splits: each times its unit's input is never negative in the
    branch, so it may be subtracted from a quantity that is bounded from below. They need a `lower_slope`.
    """

    slope: np.ndarray
    gap: np.ndarray
    lower_slope: np.ndarray | None = None
    multipliers: np.ndarray | None = None

    def __getitem__(self, cases: Any) -> "Relaxation":
        lower_slope = None if self.lower_slope is None else self.lower_slope[cases]
        multipliers = None if self.multipliers is None else self.multipliers[cases]
        return Relaxation(self.slope[cases], self.gap[cases], lower_slope, multipliers)

    def slopes_for(self, coefficients: np.ndarray) -> np.ndarray:
        """The slope of the line that bounds each term of [N, rows, units] from below."""
        if self.lower_slope is None:
            return self.slope[:, None]
        positive = coefficients > 0  # masks multiply several times faster than they select
        return positive * self.lower_slope + ~positive * self.slope[:, None]


def parallel(bounds: Box) -> Relaxation:
    """The chord, and the line through the origin that is parallel to it."""
    lower, upper, unstable = bounds.lower, bounds.upper, bounds.unstable
    slope = np.divide(upper, upper - lower, out=(upper > 0).astype(np.float64), where=unstable)
    # The rounded slope is not quite the chord's, so the line is lifted until it clears both ends.
    gap = np.maximum(-slope * lower, (1 - slope) * upper) * _ROUND_UP
    return Relaxation(slope, np.where(unstable, gap, 0))


def adaptive(bounds: Box) -> Relaxation:
    """The chord, and whichever side of the ReLU leaves the smaller area (CROWN; Zhang et al. 2018)."""
    chord = parallel(bounds)
    return Relaxation(chord.slope, chord.gap, (chord.slope > 0.5).astype(np.float64)[:, None])
