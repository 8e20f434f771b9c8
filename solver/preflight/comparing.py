"""Whether two runs differ by more than rounding, or by more than luck."""

import numpy as np
from scipy.special import bdtrc

ROUNDING = 1e-4
"""Relative to the largest value."""
SIGNIFICANCE = 0.001


def difference(first: np.ndarray, second: np.ndarray) -> float:
    """The largest gap, as a share of the largest value. A NaN equals a NaN."""
    if np.array_equal(first, second, equal_nan=True):
        return 0.0
    first, second = (
        np.nan_to_num(values.astype(np.float64), posinf=0, neginf=0) for values in (first, second)
    )
    gap = np.abs(first - second).max()
    return float(gap / max(np.abs(first).max(), np.abs(second).max())) if gap else np.inf


def is_clearly_better(challenger: np.ndarray, holder: np.ndarray) -> bool:
    """A sign test on two masks of the cases that each gets right."""
    won, lost = int((challenger & ~holder).sum()), int((holder & ~challenger).sum())
    return won > lost and bool(bdtrc(won - 1, won + lost, 0.5) < SIGNIFICANCE)
