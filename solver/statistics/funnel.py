"""Rates over all of a search's feasible candidates, from a random sample of which only a part may have been read."""

from collections.abc import Sequence
from dataclasses import dataclass

from solver.intervals import clopper_pearson
from solver.streams import Purpose, simple_sample, stream_for

FEWEST = 10
"""A smaller sample gives no rate."""
RISK = 0.05


@dataclass(frozen=True)
class Sampled:
    """One case's member of the random sample."""

    inclusion: float
    kept: bool | None
    """Whether it kept its label. None while it is unread, and if it is uncertain."""
    failing: bool


@dataclass(frozen=True)
class Rate:
    least: float
    most: float
    """The estimate, with the open members of the sample counted each way."""
    low: float
    high: float
    """Confidence limits that allow for those too."""
    sample: int | None
    """How many members it may rest on. None if it is a count of every candidate, and so exact."""

    @classmethod
    def exactly(cls, count: int, total: int) -> "Rate | None":
        share = count / max(total, 1)
        return cls(share, share, share, share, None) if total else None


def sample_cases(indexes: Sequence[int], size: int, seed: int) -> set[int]:
    """A simple random sample that depends on nothing but the arguments."""
    return set(simple_sample(indexes, size, stream_for(seed, 0, Purpose.READING, "cases")))


def pick(count: int, case: int, seed: int) -> int:
    """Which of a case's `count` random candidates is read."""
    return int(stream_for(seed, case, Purpose.READING, "candidate").integers(count))


def keeping_rate(sample: Sequence[Sampled]) -> Rate | None:
    """The share of feasible candidates that keep their label. None if too few have been settled."""
    if sum(each.kept is not None for each in sample) < FEWEST:
        return None
    fewest = [(each, each.kept is True) for each in sample]
    most = [(each, each.kept is not False) for each in sample]
    return _between(fewest, most, len(sample))


def failure_rate(sample: Sequence[Sampled]) -> Rate | None:
    """The share of label-preserving candidates that fail. None if too few are known to be such."""
    kept = [each for each in sample if each.kept]
    if len(kept) < FEWEST:
        return None
    unsettled = [each for each in sample if each.kept is None]
    fewest = [(each, each.failing) for each in kept + [each for each in unsettled if not each.failing]]
    most = [(each, each.failing) for each in kept + [each for each in unsettled if each.failing]]
    return _between(fewest, most, len(kept) + len(unsettled))


def _between(fewest: list[tuple[Sampled, bool]], most: list[tuple[Sampled, bool]], size: int) -> Rate:
    (least, low, _), (greatest, _, high) = _estimate(fewest), _estimate(most)
    return Rate(least, greatest, low, high, size)


def _estimate(marked: list[tuple[Sampled, bool]]) -> tuple[float, float, float]:
    """The weighted share that is marked, with Clopper-Pearson limits at Kish's effective sample size.

    Where every case has as many candidates as the next, the weights are equal and these are the usual limits.
    """
    weights = [1 / each.inclusion for each, _ in marked]
    share = sum(weight for weight, (_, mark) in zip(weights, marked, strict=True) if mark) / sum(weights)
    effective = sum(weights) ** 2 / sum(weight**2 for weight in weights)
    return share, *clopper_pearson(share * effective, effective, RISK)
