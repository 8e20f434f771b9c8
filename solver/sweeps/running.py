"""Runs a protocol's own methods at other radii, on the cases that are still open there."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from solver.budget import never
from solver.evaluation.cascade import Cascade
from solver.evaluation.choosing import measure_best
from solver.evaluation.evaluation import Evaluation
from solver.evidence import Attempt, Candidate, Case, Findings
from solver.generation.keeping import doubt
from solver.questions import Objective
from solver.sweeps.radii import ball_at, referee_at
from solver.sweeps.records import Gap, Request, Result, Step, Witness, validity_of
from solver.validity.spec import Oracle


@dataclass
class Harvest:
    """One run's steps by case, with the witnesses and certificates that they name."""

    oracle: Oracle
    gaps: dict[int, Gap]
    steps: dict[int, list[Step]]
    files: dict[str, bytes] = field(default_factory=dict)

    def note(self, index: int, radius: float, attempts: list[Attempt]) -> None:
        steps = [self._step(radius, attempt) for attempt in attempts]
        self.steps[index] += steps
        self.gaps[index] = self.gaps[index].after(steps)

    def seconds_at(self, index: int, radius: float) -> float:
        return sum(step.seconds for step in self.steps[index] if step.radius == radius)

    def result(self, request: Request) -> Result:
        return Result(
            sweep=request.number, steps={index: tuple(steps) for index, steps in self.steps.items()}
        )

    def _step(self, radius: float, attempt: Attempt) -> Step:
        witnesses = [each for each in attempt.candidates if each.is_witness]
        best = min(witnesses, key=lambda each: (doubt(each.verdict), each.distance), default=None)
        return Step(
            radius=radius,
            method=attempt.method,
            outcome=attempt.outcome,
            seconds=attempt.seconds,
            cost=attempt.cost + attempt.validation,
            solver_attested=attempt.solver_attested or attempt.lacks_certificate,
            certificate=None if attempt.certificate is None else self._filed(attempt.certificate),
            witness=self._witness(best) if best else None,
            reason=attempt.reason,
        )

    def _witness(self, candidate: Candidate) -> Witness:
        assert candidate.distance is not None, "a member of a ball has one"
        return Witness(
            artifact=self._filed(candidate.content),
            distance=candidate.distance,
            validity=validity_of(candidate, self.oracle),
            measurement=candidate.measurement,
        )

    def _filed(self, content: bytes) -> str:
        sha256 = hashlib.sha256(content).hexdigest()
        self.files[sha256] = content
        return sha256


class Sweeping:
    """One request, ready to run. A proof covers every smaller radius, and a witness every larger one."""

    def __init__(self, evaluation: Evaluation, request: Request, shape: tuple[int, ...]) -> None:
        self.request, self.oracle = request, evaluation.protocol.oracle
        self.cascades = {
            radius: _cascade_at(evaluation, request, radius, shape) for radius in middle_first(request.radii)
        }

    def run(
        self, cases: list[Case], gaps: Mapping[int, Gap], cancelled: Callable[[], bool] = never
    ) -> Harvest:
        """The cheap methods go to every radius before the complete one goes to any."""
        harvest = Harvest(self.oracle, dict(gaps), {case.index: [] for case in cases})
        unsettled = [
            (case, radius)
            for radius in self.cascades
            for case in self._screen(cases, radius, harvest, cancelled)
        ]
        for case, radius in unsettled:
            if harvest.gaps[case.index].holds(radius) and not cancelled():
                self._settle(case, radius, harvest, cancelled)
        return harvest

    def _screen(
        self, cases: list[Case], radius: float, harvest: Harvest, cancelled: Callable[[], bool]
    ) -> list[Case]:
        """Returns those that need the complete method."""
        cascade, still_open = (
            self.cascades[radius],
            [case for case in cases if harvest.gaps[case.index].holds(radius)],
        )
        if not still_open or cancelled():
            return []
        found = list(zip(still_open, cascade.screen(still_open, cancelled), strict=True))
        for case, findings in found:
            harvest.note(case.index, radius, _concluded(cascade, case, findings))
        return [case for case, findings in found if findings.unsettled]

    def _settle(self, case: Case, radius: float, harvest: Harvest, cancelled: Callable[[], bool]) -> None:
        cascade, left = (
            self.cascades[radius],
            self.request.time_limit - harvest.seconds_at(case.index, radius),
        )
        assert cascade.prover, "only cases that can be proved are left unsettled"
        search = cascade.search.model_copy(update={"time_limit": max(0.0, left)})
        harvest.note(case.index, radius, [cascade.prover.solve(case, search, [], cancelled)])


def middle_first(radii: Sequence[float]) -> Iterator[float]:
    """So that skipping what is settled makes a bisection of each case's work."""
    if radii:
        middle = len(radii) // 2
        yield radii[middle]
        yield from middle_first(radii[:middle])
        yield from middle_first(radii[middle + 1 :])


def _cascade_at(evaluation: Evaluation, request: Request, radius: float, shape: tuple[int, ...]) -> Cascade:
    protocol, ball = evaluation.protocol, ball_at(evaluation.protocol.threat, radius)
    changes = {
        "methods": protocol.methods,
        "objective": Objective.FEASIBILITY,
        "time_limit": request.time_limit,
    }
    protocol = protocol.model_copy(
        update={"threat": ball, "search": protocol.search.model_copy(update=changes)}
    )
    plan = evaluation.particulars.plan.model_copy(update={"compares": False})
    return Cascade(protocol, ball, referee_at(evaluation.referee, request, radius), shape, plan)


def _concluded(cascade: Cascade, case: Case, findings: Findings) -> list[Attempt]:
    is_random = cascade.referee.system.is_random
    return measure_best(cascade.referee, case, findings.attempts, []) if is_random else findings.attempts
