"""Robust accuracy when only a random sample of the contested cases is judged.

It is accuracy against this search: no certificate, and no allowance for the readers' bias.
"""

from bisect import bisect_left
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from solver.intervals import clopper_pearson

TIE = 1e-10
"""Relative. A tail that equals the risk but for rounding does not exceed it."""


class Range(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class Sample:
    cases: int
    standing: int
    """Cases that are right when clean and not already broken."""
    contested: int
    """Those of the standing cases from which the sample was drawn."""
    drawn: int
    broken: int
    """Drawn cases that turned out broken."""
    open: int
    """Drawn cases that are still unjudged or uncertain."""

    def __post_init__(self) -> None:
        nested = [
            0,
            self.broken,
            self.broken + self.open,
            self.drawn,
            self.contested,
            self.standing,
            self.cases,
        ]
        if self.cases < 1 or nested != sorted(nested):
            raise ValueError(f"There must be a case, and each count must fit within the one before: {self}.")


@dataclass(frozen=True)
class SampledAccuracy:
    """Shares of all the cases."""

    estimate: Range
    """The sample scaled up, with its open cases counted as broken and as not."""
    interval: Range
    """Holds this test set's robust accuracy, however the open cases would resolve."""
    beyond: Range
    """Likewise for the population from which the test set was drawn."""
    unjudged: float
    """What counting every contested case as broken gives."""
    confidence: float


def sampled_accuracy(sample: Sample, confidence: float = 0.95) -> SampledAccuracy:
    if not 0 < confidence < 1:
        raise ValueError(f"The confidence must lie between 0 and 1, not {confidence}.")
    fewest, most = _survivors(sample, 1 - confidence)
    return SampledAccuracy(
        estimate=_estimate(sample),
        interval=Range(fewest / sample.cases, most / sample.cases),
        beyond=_beyond(sample, 1 - confidence),
        unjudged=(sample.standing - sample.contested) / sample.cases,
        confidence=confidence,
    )


def expected_width(
    cases: int,
    contested: int,
    drawn: int,
    broken_share: float = 0.5,
    open_share: float = 0.0,
    confidence: float = 0.95,
) -> float:
    """The width of `interval` if the sample turns out as guessed. Half broken is about the widest.

    `open_share` is of the drawn cases, and `broken_share` of the rest. Guesses that are too large are cut to fit.
    """
    contested = min(contested, cases)
    drawn = min(drawn, contested)
    left_open = round(open_share * drawn)
    sample = Sample(cases, cases, contested, drawn, round(broken_share * (drawn - left_open)), left_open)
    low, high = sampled_accuracy(sample, confidence).interval
    return high - low


def _estimate(sample: Sample) -> Range:
    most, fewest = float(sample.contested), 0.0
    if sample.drawn:
        most = sample.contested * (sample.broken + sample.open) / sample.drawn
        fewest = sample.contested * sample.broken / sample.drawn
    return Range((sample.standing - most) / sample.cases, (sample.standing - fewest) / sample.cases)


def _beyond(sample: Sample, risk: float) -> Range:
    """Half of the risk goes on the draw of the sample, and half on the draw of the test set."""
    fewest, most = _survivors(sample, risk / 2)
    low, _ = clopper_pearson(fewest, sample.cases, risk / 2)
    _, high = clopper_pearson(most, sample.cases, risk / 2)
    return Range(low, high)


def _survivors(sample: Sample, risk: float) -> tuple[int, int]:
    """Limits on how many standing cases are not broken. The upper limit on the broken is a lower one on the rest."""
    cleared = sample.drawn - sample.broken - sample.open
    fewest_cleared = _fewest_marked(sample.contested, sample.drawn, cleared, risk / 2)
    fewest_broken = _fewest_marked(sample.contested, sample.drawn, sample.broken, risk / 2)
    return sample.standing - sample.contested + fewest_cleared, sample.standing - fewest_broken


def _fewest_marked(population: int, drawn: int, seen: int, risk: float) -> int:
    """The least number of marked members for which drawing `seen` or more of them has a chance above `risk`."""

    def is_plausible(marked: int) -> bool:
        return _upper_tail(population, marked, drawn, seen) > risk * (1 + TIE)

    return seen + bisect_left(range(seen, population - drawn + seen), True, key=is_plausible)


def _upper_tail(population: int, marked: int, drawn: int, seen: int) -> float:
    """P(X >= seen) for a hypergeometric X, from the ratios of neighbouring terms."""
    least = max(0, drawn + marked - population)
    hits = np.arange(least, min(marked, drawn), dtype=float)
    ratios = (marked - hits) * (drawn - hits) / ((hits + 1) * (population - marked - drawn + hits + 1))
    logs = np.concatenate([[0.0], np.cumsum(np.log(ratios))])
    terms = np.exp(logs - logs.max())
    return float(terms[max(0, seen - least) :].sum() / terms.sum())
