"""The coefficients. `shared` is (items, labels), and counts the reads of items that have two or more.

Each needs two labels among those reads; `summary` sees to that.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from adjudication.agreement.ratings import Floats

Weighted = Callable[[Floats], float | None]
"""A coefficient, given how many times each item counts. None if that leaves only one label."""


def raw_agreement(shared: csr_array) -> float:
    """The share of an item's pairs of reads that agree, averaged over items."""
    reads = shared.sum(axis=1)
    return float(np.mean((shared.power(2).sum(axis=1) - reads) / (reads * (reads - 1))))


def fleiss_kappa(raw: float, counts: csr_array) -> float:
    chance = float(np.sum(_prevalence(counts) ** 2))
    return (raw - chance) / (1 - chance)


def gwet_ac1(raw: float, counts: csr_array) -> float:
    prevalence = _prevalence(counts)
    chance = float(np.sum(prevalence * (1 - prevalence))) / (len(prevalence) - 1)
    return (raw - chance) / (1 - chance)


def _prevalence(counts: csr_array) -> Floats:
    """Each item weighs the same, however many reads it has. With equal numbers this is Fleiss's own formula."""
    return (1 / counts.sum(axis=1)) @ counts / counts.shape[0]


def nominal_alpha(shared: csr_array) -> Weighted:
    reads, by_label = shared.sum(axis=1), shared.T
    disagreement = (reads**2 - shared.power(2).sum(axis=1)) / (reads - 1)

    def alpha(weights: Floats) -> float | None:
        totals = by_label @ weights
        expected = (totals.sum() ** 2 - totals @ totals) / (totals.sum() - 1)
        return float(1 - weights @ disagreement / expected) if np.count_nonzero(totals) > 1 else None

    return alpha


def ordinal_alpha(shared: csr_array) -> Weighted:
    """The columns are in order. Krippendorff's ordinal distance is the squared difference of mid-ranks."""
    reads, by_label = shared.sum(axis=1), shared.T

    def alpha(weights: Floats) -> float | None:
        totals = by_label @ weights
        ranks = np.cumsum(totals) - totals / 2 - totals.sum() / 2
        disagreement = (reads * (shared @ ranks**2) - (shared @ ranks) ** 2) / (reads - 1)
        expected = totals.sum() * (totals @ ranks**2) / (totals.sum() - 1)
        return float(1 - weights @ disagreement / expected) if np.count_nonzero(totals) > 1 else None

    return alpha
