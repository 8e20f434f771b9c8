"""What brightness and contrast do to a range of values, before clipping.

Each step is given twice. `ranges` repeats the transform's own operations on the ends of each range: every one is
monotone, rounding included, so the ends stay ends. `form` is the real formula, widened for float32 rounding.
"""

from dataclasses import dataclass

import numpy as np

from solver.verify.box import Box
from solver.verify.lighting.forms import Form
from solver.verify.network import UNIT_ROUNDOFF

FLOAT32_ERROR = 2.0**-22  # four roundings of a number up to 1


@dataclass(frozen=True)
class Shift:
    """x + amount"""

    low: float
    high: float

    def ranges(self, values: Box, amount: Box, counts: np.ndarray) -> Box:
        """`values` are float32 [N, tones], `amount` is float64 [N, 1], and each tone has `counts` pixels."""
        return Box(values.lower + _single(amount.lower), values.upper + _single(amount.upper))

    def form(self, values: Form, amount: Form, counts: np.ndarray) -> Form:
        return (values + amount).widened(FLOAT32_ERROR * (1 + amount.size))


@dataclass(frozen=True)
class Stretch:
    """x * factor + centre * (1 - factor), for factors that are not negative. With no centre, about the mean."""

    low: float
    high: float
    centre: float | None

    def ranges(self, values: Box, factor: Box, counts: np.ndarray) -> Box:
        centres = self._centres(values, counts)
        offsets = _single(
            np.stack([centre * (1 - end) for centre in centres for end in (factor.lower, factor.upper)])
        )
        return Box(
            values.lower * _single(factor.lower) + offsets.min(axis=0),
            values.upper * _single(factor.upper) + offsets.max(axis=0),
        )

    def form(self, values: Form, factor: Form, counts: np.ndarray) -> Form:
        if self.centre is None:
            centre = values.mean(counts / counts.sum()).widened(_mean_error(counts))
        else:
            fixed = np.full_like(factor.centre, self.centre)
            centre = Form.within(Box(fixed, fixed), factor.slopes.shape[2])
        return ((values - centre) * factor + centre).widened(FLOAT32_ERROR * (1 + 2 * factor.size))

    def _centres(self, values: Box, counts: np.ndarray) -> tuple[np.ndarray | float, ...]:
        if self.centre is not None:
            return (self.centre,)
        error, weights = _mean_error(counts), counts / counts.sum()
        return (values.lower @ weights)[:, None] - error, (values.upper @ weights)[:, None] + error


Step = Shift | Stretch


def _mean_error(counts: np.ndarray) -> float:
    """Between two float64 means of the same values on 0..1, summed in any order."""
    return 4 * (float(counts.sum()) + 2) * UNIT_ROUNDOFF


def _single(values: np.ndarray) -> np.ndarray:
    return values.astype(np.float32)
