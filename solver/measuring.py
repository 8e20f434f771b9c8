"""How often a random system fails on one input.

Each case has three streams besides the search's: one to choose among candidates, one for its original, and one
for the chosen candidate. They depend on the seed and the case alone, so a retry sees the same draws.
"""

from dataclasses import dataclass

import numpy as np

from solver.cost import Meter
from solver.evidence import Case, Measurement
from solver.failure import FailureEvent
from solver.intervals import clopper_pearson
from solver.streams import Purpose, stream_for
from solver.system import Response, System

MEASUREMENTS_PER_CASE = 2


@dataclass(frozen=True)
class Sampling:
    seed: int = 0
    cases: int = 1
    """How many cases share the campaign's confidence."""
    selection_draws: int = 200


def answers(
    system: System, case: Case, image: np.ndarray, seed: int, purpose: Purpose, count: int, meter: Meter
) -> Response:
    stream = stream_for(seed, case.index, purpose)
    return system.respond(np.broadcast_to(image, (count, *image.shape)), [stream] * count, meter)


def risk_of(failure: FailureEvent, cases: int, earlier: int = 0) -> float:
    """One measurement's share of the campaign's risk (Bonferroni).

    Each further candidate of a case gets half the share of the one before. Their lower limits then add no more
    than the first one's did, so however many are tried, a false "broken" stays within the campaign's risk.
    """
    return (1 - failure.confidence) / (MEASUREMENTS_PER_CASE * cases) / 2**earlier


def measurement(response: Response, label: int, failure: FailureEvent, risk: float) -> Measurement:
    draws, failures = len(response.outputs), int(failure.occurs_in(response, label).sum())
    correct, rejected = int(response.is_correct(label).sum()), int(response.rejected.sum())
    return Measurement(draws, failures, correct, rejected, *clopper_pearson(failures, draws, risk), risk)
