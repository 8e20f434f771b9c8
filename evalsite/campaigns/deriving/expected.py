"""How often a random system is right, over its fresh draws."""

from dataclasses import dataclass

from solver.failure import FailureEvent
from solver.intervals import clopper_pearson


@dataclass(frozen=True)
class Share:
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class ExpectedAccuracy:
    cases: int
    """Those measured so far."""
    clean: Share
    attacked: Share
    """On each case's chosen candidate, or on its original if it has none that may be valid."""


def expected_from(failure: FailureEvent, cases: int, clean: int, attacked: int) -> ExpectedAccuracy | None:
    """From the right answers on all the cases' draws.

    The limits allow for the draws alone. Pooling cases whose chances differ only makes them cautious.
    """
    if not cases:
        return None
    draws, risk = cases * failure.draws, 1 - failure.confidence
    shares = (Share(count / draws, *clopper_pearson(count, draws, risk)) for count in (clean, attacked))
    return ExpectedAccuracy(cases, *shares)
