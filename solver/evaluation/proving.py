"""Asks the verifier about cases, and records its answers as attempts."""

import math
import time

import numpy as np

from solver.budget import Budget
from solver.evidence import Attempt, Candidate, Case, Outcome, attempt_with
from solver.models import OnnxModel
from solver.referee import Referee
from solver.system import System
from solver.threats.linf import LInf
from solver.verify import Box, Network, Unverifiable, Verdict, bound_margins, decide, overtaking, translate

LINEAR_BOUNDS = "linear bounds"
OUTCOMES = {Verdict.PROVED: Outcome.PROVED, Verdict.TIMEOUT: Outcome.TIMEOUT}


def whole_network(system: System, shape: tuple[int, ...]) -> Network:
    """The stages and the model as one network. A proof about the bare model would not cover the system."""
    if not isinstance(system.model, OnnxModel):
        raise Unverifiable("Only ONNX models can be verified.", "system.model")
    scale, shift = np.ones(1), np.zeros(1)
    for position, stage in enumerate(system.stages):
        affine = stage.affine()
        if affine is None:
            raise Unverifiable(
                f"The verifier cannot reason about the {stage.kind} stage.", f"system.stages.{position}"
            )
        scale, shift = scale * affine[0], shift * affine[0] + affine[1]
    return translate(system.model, shape, scale, shift) if system.stages else translate(system.model, shape)


class Prover:
    def __init__(self, threat: LInf, referee: Referee, shape: tuple[int, ...]) -> None:
        self.threat = threat
        self.referee = referee
        self.network = whole_network(referee.system, shape)

    def bound(self, cases: list[Case], rivals: list[list[int]]) -> list[tuple[Attempt, list[int]]]:
        """For each case, the attempt and the rivals that linear bounds could not rule out, likeliest first."""
        started = time.monotonic()
        box = Box(*self.threat.box(np.stack([case.image for case in cases])))
        bounds = bound_margins(self.network, box, np.array([case.label for case in cases]))
        seconds = (time.monotonic() - started) / len(cases)
        results = []
        for leads, classes in zip(bounds, rivals, strict=True):
            still_open = sorted((rival for rival in classes if not leads[rival] > 0), key=leads.__getitem__)
            outcome = Outcome.INCONCLUSIVE if still_open else Outcome.PROVED
            results.append(
                (Attempt(LINEAR_BOUNDS, outcome, seconds, bound=_finite(leads[classes].min())), still_open)
            )
        return results

    def decide(self, case: Case, rivals: list[int], budget: Budget) -> Attempt:
        offered: list[Candidate] = []

        def accept(point: np.ndarray) -> bool:
            offered.append(self.referee.submit(case, self.threat.project(case.image, point)))
            return offered[-1].is_witness

        box = Box(*self.threat.box(case.image[None]))
        decision = decide(
            self.network,
            box,
            overtaking(case.label, rivals, len(self.network.output)),
            time_limit=budget.left,
            accept=accept,
            cancelled=budget.cancelled,
        )
        return attempt_with(
            decision.method,
            offered,
            OUTCOMES.get(decision.verdict, Outcome.INCONCLUSIVE),
            seconds=decision.seconds,
            forward=len(offered),
            bound=_finite(decision.bound),
            solver_attested=decision.solver_attested,
        )


def _finite(bound: float) -> float | None:
    return float(bound) if math.isfinite(bound) else None
