"""Robust accuracy against the search that was run, from the cases' states and the frame of a sampled study."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import NamedTuple

from evalsite.campaigns.deriving.study.evidence import SampleFrame
from solver.evidence import CleanOutcome
from solver.states import State
from solver.statistics.accuracy import robust_accuracy
from solver.statistics.sampling import Range, Sample, sampled_accuracy

CONFIDENCE = 0.95


class Place(StrEnum):
    OUTSIDE = "outside"
    """Not in the frame, or there is none."""
    UNDRAWN = "undrawn"
    DRAWN = "drawn"
    AMENDED = "amended"
    """Drawn, and broken only by an amendment. That came after the draw, so the sample counts the case as open."""


class Group(NamedTuple):
    place: Place
    clean_outcome: str
    state: State


@dataclass(frozen=True)
class Sampled:
    sample: Sample
    open_outside: int
    """Contested since the frame was frozen. They had no chance of being drawn, so they are counted both ways."""
    estimate: Range
    interval: Range
    """For this test set."""
    beyond: Range
    """For the population that the test set came from."""
    confidence: float


@dataclass(frozen=True)
class JudgedAccuracy:
    cases: int
    broken: int
    open: int
    """Both count only cases that are right when clean."""
    low: int
    """Cases that hold if every open one is broken."""
    high: int
    """Cases that hold if none is."""
    sampled: Sampled | None

    @property
    def both_ways(self) -> Range:
        return Range(self.low / max(self.cases, 1), self.high / max(self.cases, 1))

    @property
    def narrowest(self) -> Range:
        """The range to quote."""
        return self.sampled.interval if self.sampled else self.both_ways


def place_of(case: int, frame: SampleFrame | None, broken_by_amendment: bool) -> Place:
    if frame is None or case not in frame.contested:
        return Place.OUTSIDE
    if case not in frame.drawn:
        return Place.UNDRAWN
    return Place.AMENDED if broken_by_amendment else Place.DRAWN


def judged_accuracy(counts: Mapping[Group, int]) -> JudgedAccuracy:
    correct = _correct(counts, *Place)
    unscored = sum(count for group, count in counts.items() if not group.clean_outcome)
    bounds = robust_accuracy(sum(counts.values()), correct, unscored)
    found = JudgedAccuracy(
        cases=bounds.cases,
        broken=correct[State.BROKEN],
        open=correct[State.CONTESTED],
        low=bounds.uncontested_ceiling,
        high=bounds.ceiling,
        sampled=None,
    )
    # A draw that took the whole frame leaves nothing to estimate.
    return (
        replace(found, sampled=_sampled(counts, found)) if _correct(counts, Place.UNDRAWN).total() else found
    )


def _correct(counts: Mapping[Group, int], *places: Place) -> Counter[State]:
    states: Counter[State] = Counter()
    for group, count in counts.items():
        if group.place in places and group.clean_outcome == CleanOutcome.CORRECT:
            states[group.state] += count
    return states


def _sampled(counts: Mapping[Group, int], found: JudgedAccuracy) -> Sampled:
    """Only drawn cases speak for the frame. What is known of the others can only cut off impossible values."""
    drawn, amended = _correct(counts, Place.DRAWN), _correct(counts, Place.AMENDED).total()
    framed = _correct(counts, Place.DRAWN, Place.AMENDED, Place.UNDRAWN)
    sample = Sample(
        cases=found.cases,
        standing=found.high + framed[State.BROKEN],
        contested=framed.total(),
        drawn=drawn.total() + amended,
        broken=drawn[State.BROKEN],
        open=drawn[State.CONTESTED] + drawn[State.CONFLICT] + amended,
    )
    outside = found.open - framed[State.CONTESTED]
    most = sampled_accuracy(sample, CONFIDENCE)
    least = (
        sampled_accuracy(replace(sample, standing=sample.standing - outside), CONFIDENCE) if outside else most
    )
    return Sampled(
        sample,
        outside,
        estimate=_within(found.both_ways, least.estimate.low, most.estimate.high),
        interval=_within(found.both_ways, least.interval.low, most.interval.high),
        beyond=Range(least.beyond.low, most.beyond.high),
        confidence=CONFIDENCE,
    )


def _within(possible: Range, *ends: float) -> Range:
    return Range(*(min(max(end, possible.low), possible.high) for end in ends))
