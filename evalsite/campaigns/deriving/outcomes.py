"""The outcomes of a campaign's stored candidates, beside those of its untouched originals."""

from collections.abc import Mapping
from dataclasses import dataclass

from solver.outcomes import InputOutcome


@dataclass(frozen=True)
class Counted:
    candidates: int = 0
    cases: int = 0


@dataclass(frozen=True)
class OutcomeCounts:
    """Every outcome is a key of each."""

    feasible: dict[InputOutcome, Counted]
    outside_threat: dict[InputOutcome, Counted]
    """The referee rejected these, so they change no state. The system was still run on them."""
    originals: dict[InputOutcome, int]


def outcomes_from(found: Mapping[tuple[bool, str], Counted], originals: Mapping[str, int]) -> OutcomeCounts:
    """`found` is by feasibility and outcome."""
    return OutcomeCounts(
        {outcome: found.get((True, outcome), Counted()) for outcome in InputOutcome},
        {outcome: found.get((False, outcome), Counted()) for outcome in InputOutcome},
        {outcome: originals.get(outcome, 0) for outcome in InputOutcome},
    )
