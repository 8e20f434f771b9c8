"""Asks the verifier about cases, and records its answers as attempts."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from solver import verify
from solver.certificate_format.steps import Proof
from solver.cost import Cost
from solver.evidence import Attempt, Candidate, Case, Outcome, attempt_with, finite
from solver.models import OnnxModel
from solver.protocol import SearchSpec
from solver.questions import (
    Answer,
    Objective,
    Point,
    Question,
    SolveStatus,
    Subject,
    require_answerable,
    solve,
)
from solver.referee import Referee
from solver.system import System
from solver.threats.ball import Ball
from solver.threats.norms import Norm
from solver.threats.provable import Provable
from solver.verify.advice import RECIPE

LINEAR_BOUNDS = "linear bounds"
NO_CERTIFICATES = "No case can be certified."
NO_RIVAL = "its label is the only target"
NOT_WRITTEN = "The proof could not be written as a certificate, so it rests on the solver's word."
OUTCOMES = {
    SolveStatus.INFEASIBLE: Outcome.PROVED,
    SolveStatus.TIME_LIMIT: Outcome.TIMEOUT,
    SolveStatus.INTERRUPTED: Outcome.TIMEOUT,
}
_RECIPE = RECIPE.to_bytes()


def whole_subject(system: System, shape: tuple[int, ...]) -> Subject:
    """The stages and the model as one. A proof about the bare model would not cover the system."""
    if not isinstance(system.model, OnnxModel):
        raise verify.Unverifiable("Only ONNX models can be verified.")
    if system.guard:
        raise verify.Unverifiable("The verifier cannot reason about the rejection rule.")
    scale, shift = np.ones(1), np.zeros(1)
    for stage in system.stages:
        affine = stage.affine()
        if affine is None:
            raise verify.Unverifiable(f"The verifier cannot reason about the {stage.kind} stage.")
        scale, shift = scale * affine[0], shift * affine[0] + affine[1]
    return Subject(system.model, shape, scale, shift)


class Prover:
    def __init__(
        self, threat: Provable, referee: Referee, shape: tuple[int, ...], objective: Objective
    ) -> None:
        self.threat = threat
        self.referee = referee
        self.subject = whole_subject(referee.system, shape)
        require_answerable(self.subject, objective, referee.failure.margin)

    def bound(self, cases: list[Case]) -> list[tuple[list[Attempt], list[int]]]:
        """For each case, what was tried, and the rivals that could not be ruled out, likeliest first."""
        if not isinstance(self.threat, Ball):
            return [self._without_bounds(case) for case in cases]
        started = time.monotonic()
        inputs = _inputs(self.threat, np.stack([case.original for case in cases]))
        leads = verify.prove_margins(self.subject.network, inputs, np.array([case.label for case in cases]))
        seconds = (time.monotonic() - started) / len(cases)
        rows = zip(cases, leads.lower, leads.proofs, strict=True)
        return [self._with_bounds(case, row, proof, seconds) for case, row, proof in rows]

    def solve(
        self,
        case: Case,
        search: SearchSpec,
        known: list[Candidate],
        cancelled: Callable[[], bool],
        *,
        trusts_highs: bool = True,
    ) -> Attempt:
        """Unless it `trusts_highs`, no MIP proves anything, and branching gets all the time."""
        stored = {candidate.content for candidate in known}
        offered: dict[bytes, Candidate] = {}

        def accept(point: Point) -> bool:
            candidate = self.referee.submit(case, *self.threat.realise(case.original, point))
            offered[candidate.content] = candidate
            return candidate.is_witness

        answer = solve(
            self.subject,
            self._question(case, search, trusts_highs),
            time_limit=search.time_limit,
            accept=accept,
            hints=[self._point(candidate) for candidate in known],
            cancelled=cancelled,
        )
        new = [candidate for content, candidate in offered.items() if content not in stored]
        return _attempt(answer, search.objective, new, Cost(forward=len(offered) - len(new)))

    def _without_bounds(self, case: Case) -> tuple[list[Attempt], list[int]]:
        rivals = self.referee.rivals(case)
        return [] if rivals else [Attempt(NO_RIVAL, Outcome.PROVED, certificate=_RECIPE)], rivals

    def _with_bounds(
        self, case: Case, leads: np.ndarray, proof: Proof, seconds: float
    ) -> tuple[list[Attempt], list[int]]:
        """`leads` [classes] bounds the label's lead over each class from below."""
        rivals = self.referee.rivals(case)
        if not rivals:
            return self._without_bounds(case)
        still_open = [rival for rival in rivals if not leads[rival] > -self.referee.failure.margin]
        outcome = Outcome.INCONCLUSIVE if still_open else Outcome.PROVED
        attempt = Attempt(LINEAR_BOUNDS, outcome, seconds, bound=finite(leads[rivals].min()))
        if not still_open:
            attempt = replace(attempt, certificate=_RECIPE if proof is RECIPE else proof.to_bytes())
        return [attempt], sorted(still_open, key=leads.__getitem__)

    def _question(self, case: Case, search: SearchSpec, trusts_highs: bool) -> Question:
        return Question(
            case.original.astype(np.float64),
            self.threat.domain(case.original),
            tuple(self.referee.rivals(case)),
            self.referee.failure.margin,
            search.objective,
            self.threat.distance_norm.order,
            search.tightening,
            certifies=True,
            trusts_highs=trusts_highs,
        )

    def _point(self, candidate: Candidate) -> Point:
        kernel = np.array(candidate.parameters[0]["kernel"]) if candidate.parameters else None
        return Point(self.threat.encoding.from_bytes(candidate.content).astype(np.float64), kernel)


def _inputs(threat: Ball, originals: np.ndarray) -> verify.Box | verify.Ball:
    lower, upper = threat.box(originals)
    if threat.ball_norm is Norm.LINF:
        return verify.Box(lower, upper)
    radius = threat.covering_radius(originals[0].size)
    return verify.Ball(lower, upper, originals.astype(np.float64), int(threat.ball_norm.order), radius)


def _attempt(answer: Answer, objective: Objective, candidates: list[Candidate], rechecks: Cost) -> Attempt:
    optimising = objective is not Objective.FEASIBILITY
    is_unwritten = answer.status is SolveStatus.INFEASIBLE and not (
        answer.certificate or answer.solver_attested
    )
    refusal = "The referee refused every point that the solver offered." if answer.refused else ""
    return attempt_with(
        answer.method,
        candidates,
        Outcome.WITNESS if answer.witness else OUTCOMES.get(answer.status, Outcome.INCONCLUSIVE),
        seconds=answer.seconds,
        unsaved_validation=rechecks,
        solver_attested=answer.solver_attested or is_unwritten,
        certificate=answer.certificate,
        objective=objective.value,
        status=answer.status.value,
        bound=None if optimising else finite(answer.bound),
        objective_value=finite(answer.value) if optimising else None,
        objective_bound=finite(answer.bound) if optimising else None,
        reason=NOT_WRITTEN if is_unwritten else refusal,
    )
