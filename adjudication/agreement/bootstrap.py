"""A percentile interval from resampling whole items."""

import numpy as np

from adjudication.agreement.coefficients import Weighted

FEWEST_RESAMPLES, MOST_RESAMPLES = 200, 2000
DRAWS = 4_000_000
"""Items drawn in all. A large table gets fewer resamples, and its interval is narrow anyway."""


def bootstrap(coefficient: Weighted, items: int, confidence: float, seed: int) -> tuple[float, float] | None:
    """None if the resamples do not vary, since an interval of no width would claim certainty."""
    random = np.random.default_rng(seed)
    resamples = min(max(DRAWS // items, FEWEST_RESAMPLES), MOST_RESAMPLES)
    weights = (np.bincount(random.integers(items, size=items), minlength=items) for _ in range(resamples))
    values = [value for each in weights if (value := coefficient(each.astype(float))) is not None]
    low, high = np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2])
    return (float(low), float(high)) if high - low > 1e-12 else None
