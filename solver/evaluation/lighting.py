"""Asks the verifier about threats made only of brightness and contrast."""

from collections.abc import Callable

import numpy as np

from solver.budget import Budget
from solver.certificate_format.cover import ONE_CELL
from solver.cost import Cost
from solver.encoding import Encoding
from solver.evaluation.proving import NO_RIVAL, whole_subject
from solver.evidence import Attempt, Candidate, Case, Outcome, attempt_with
from solver.protocol import SearchSpec
from solver.questions import Objective, require_answerable
from solver.referee import Referee
from solver.threats.semantic import Semantic
from solver.threats.transforms import Transform
from solver.threats.transforms.brightness import Brightness
from solver.threats.transforms.contrast import Contrast
from solver.verify import Unverifiable, Verdict
from solver.verify.lighting import Lighting, Shift, Step, Stretch, decide_lighting
from solver.verify.margins import margin_rows

ALREADY_FAILS = "A failing candidate is known, so there is nothing to prove."
UNDECIDED = (
    "The label loses its lead at some settings, but the referee found no failure of the declared kind there. "
    "More time would not help."
)
OUTCOMES = {Verdict.PROVED: Outcome.PROVED, Verdict.TIMEOUT: Outcome.TIMEOUT}


def lighting_of(threat: Semantic, original: np.ndarray) -> Lighting:
    def render(values: np.ndarray) -> np.ndarray:
        return threat.render(original, threat.parameters_of(values.tolist()))

    return Lighting(original, list(map(_step, threat.transforms)), threat.encoding, render)


class LightingProver:
    """Building it raises `Unverifiable`, naming what stops a proof."""

    def __init__(self, threat: Semantic, referee: Referee, shape: tuple[int, ...]) -> None:
        for transform in threat.transforms:
            _step(transform)
        self.threat, self.referee = threat, referee
        self.subject = whole_subject(referee.system, shape)
        require_answerable(self.subject, Objective.FEASIBILITY, referee.failure.margin)

    @property
    def method(self) -> str:
        kinds = " and ".join(dict.fromkeys(transform.kind for transform in self.threat.transforms))
        rounding = ", rounded to 8 bits" if self.threat.encoding is Encoding.UINT8 else ""
        return f"bounds over all {kinds}{rounding}"

    def solve(
        self, case: Case, search: SearchSpec, known: list[Candidate], cancelled: Callable[[], bool]
    ) -> Attempt:
        """It stops at the first witness, so it adds one candidate at most."""
        if known:
            return Attempt(self.method, Outcome.INCONCLUSIVE, reason=ALREADY_FAILS)
        if not self.referee.rivals(case):
            return Attempt(NO_RIVAL, Outcome.PROVED, certificate=ONE_CELL.to_bytes())
        return self._decide(case, Budget(search.time_limit, cancelled))

    def _decide(self, case: Case, budget: Budget) -> Attempt:
        lighting, offered = lighting_of(self.threat, case.original), list[Candidate]()

        def accept(values: np.ndarray) -> bool:
            parameters = self.threat.parameters_of(values.tolist())
            offered.append(self.referee.submit(case, lighting.render(values), parameters))
            return offered[-1].is_witness

        floor = -self.referee.failure.margin
        found = decide_lighting(
            self.subject.network, lighting, self._leads(case), floor, budget=budget, accept=accept
        )
        return attempt_with(
            self.method,
            offered[-1:],
            OUTCOMES.get(found.verdict, Outcome.INCONCLUSIVE),
            seconds=budget.used,
            unsaved_validation=sum((each.cost for each in offered[:-1]), Cost()),
            certificate=found.cover.to_bytes() if found.cover else None,
            details={"cells": found.cells, "images": found.images},
            reason=UNDECIDED if found.verdict is Verdict.UNDECIDED else "",
        )

    def _leads(self, case: Case) -> np.ndarray:
        rivals, classes = np.array([self.referee.rivals(case)]), len(self.subject.network.output)
        return margin_rows(np.array([case.label]), rivals, classes)[0]


def _step(transform: Transform) -> Step:
    """By exact type, since a subclass may compute something else."""
    if type(transform) is Brightness:
        return Shift(*transform.amount)
    if type(transform) is Contrast:
        return Stretch(*transform.factor, transform.centre if transform.about == "centre" else None)
    raise Unverifiable(
        f"The verifier cannot reason about the {transform.kind} transform, only about brightness and contrast."
    )
