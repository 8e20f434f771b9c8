"""Exact confidence limits for a share."""

from scipy.special import betaincinv


def clopper_pearson(count: float, trials: float, risk: float) -> tuple[float, float]:
    """Limits that miss the true share with a chance of at most `risk`, half of it on each side."""
    low = betaincinv(count, trials - count + 1, risk / 2) if count > 0 else 0.0
    high = 1 - betaincinv(trials - count, count + 1, risk / 2) if count < trials else 1.0
    return float(low), float(high)
