"""What a sweep was asked and what it found, as stored and logged."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, field_validator

from solver.cost import Cost
from solver.evidence import Candidate, Measurement, Outcome
from solver.records import Record, Sha256
from solver.states import Validity
from solver.statistics.curves import Swept, reach_of
from solver.threats.ball import Ball
from solver.validity.spec import Oracle

MOST_RADII = 20
ASKED, ANSWERED = "sweep", "swept"
"""The events in the log."""


class Logged(Record):
    format: Literal[1] = 1

    def document(self) -> dict[str, Any]:
        """What is stored, and hashed for the log."""
        return self.model_dump(mode="json", exclude_none=True)


class Request(Logged):
    protocol_sha256: Sha256
    number: int = Field(ge=1, lt=2**31)
    radii: tuple[PositiveFloat, ...] = Field(min_length=1, max_length=MOST_RADII)
    time_limit: float
    """Seconds for each case at each radius."""
    sample: PositiveInt | None = None
    """If the cases were drawn by the campaign's seed, how many were."""
    cases: tuple[int, ...]
    """Those that had something left to settle."""


class Witness(Record):
    artifact: Sha256
    distance: float
    validity: Validity
    measurement: Measurement | None = None


class Step(Record):
    """One method's work on one case at one radius."""

    radius: float
    method: str
    outcome: Outcome
    seconds: float = 0.0
    cost: Cost = Cost()
    """The referee's too."""
    solver_attested: bool = False
    certificate: Sha256 | None = None
    witness: Witness | None = None
    reason: str = ""

    @field_validator("cost")
    @classmethod
    def _countable(cls, cost: Cost) -> Cost:
        if not all(0 <= count < 2**48 for count in vars(cost).values()):
            raise ValueError("is not a possible count")
        return cost


class Result(Logged):
    """One job's steps, by case."""

    sweep: int
    steps: dict[int, tuple[Step, ...]]

    @property
    def cost(self) -> Cost:
        return sum((step.cost for steps in self.steps.values() for step in steps), Cost())

    @property
    def errors(self) -> int:
        return sum(any(step.outcome is Outcome.ERROR for step in steps) for steps in self.steps.values())


def validity_of(witness: Candidate, oracle: Oracle) -> Validity:
    """Readers never see a sweep's witnesses."""
    if witness.verdict:
        return witness.verdict.validity
    return Validity.VALID if oracle is Oracle.ASSUMED else Validity.UNJUDGED


def swept_after(earlier: Swept, steps: Iterable[Step]) -> Swept:
    proved, checkable, broken, contested = ([] if radius is None else [radius] for radius in earlier)
    for step in steps:
        if step.outcome is Outcome.PROVED:
            proved.append(step.radius)
            checkable += [step.radius] * (not step.solver_attested)
        if step.witness and step.witness.validity is not Validity.INVALID:
            (broken if step.witness.validity is Validity.VALID else contested).append(step.witness.distance)
    largest = max(proved, default=None), max(checkable, default=None)
    return Swept(*largest, min(broken, default=None), min(contested, default=None))


def swept_cases(results: Iterable[Result]) -> dict[int, Swept]:
    found: dict[int, Swept] = {}
    for result in results:
        for index, steps in result.steps.items():
            found[index] = swept_after(found.get(index, Swept()), steps)
    return found


class Gap(NamedTuple):
    """The radii at which a case is open: above the largest that is proved, and below the least that fails."""

    proved: float = 0.0
    failed: float = math.inf

    def holds(self, radius: float) -> bool:
        return self.proved < radius < self.failed

    def after(self, steps: Iterable[Step]) -> "Gap":
        swept = swept_after(Swept(self.proved, broken=self.failed), steps)
        failed = (radius for radius in (swept.broken, swept.contested) if radius is not None)
        return Gap(swept.proved or 0.0, min(failed))


def gaps_of(threat: Ball, standings: Sequence[Sequence[Any]]) -> list[Gap]:
    """For standings that are all right when clean. Nothing is open in a conflict, since nothing would count."""
    reach = reach_of(threat, standings)
    proved = np.fmax(reach.proved, np.where(reach.conflict, math.inf, 0))
    failed = np.fmin(np.fmin(reach.broken, reach.contested), math.inf)
    return list(map(Gap, proved.tolist(), failed.tolist()))
