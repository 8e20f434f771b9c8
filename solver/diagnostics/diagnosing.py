"""The whole examination, from a protocol to its diagnosis."""

from collections.abc import Callable

from solver.attacks.planning import AttackPlan
from solver.budget import never
from solver.datasets import Dataset
from solver.diagnostics import checks, curves
from solver.diagnostics.bench import Bench
from solver.diagnostics.diagnosis import Diagnosis, Sign
from solver.diagnostics.experiments import Experiments
from solver.diagnostics.sampling import draw_sample
from solver.diagnostics.subject import Subject
from solver.protocol import Protocol
from solver.system import System
from solver.threats.ball import Ball


def diagnose(
    protocol: Protocol,
    system: System,
    plan: AttackPlan,
    dataset: Dataset,
    indexes: list[int],
    cancelled: Callable[[], bool] = never,
) -> Diagnosis:
    """Examine the attacks of `plan` that the protocol runs, on a sample of `indexes`. Raises OutOfTime if cancelled."""
    bench = Bench(Subject(protocol, system, plan, dataset.shape), cancelled)
    if not (isinstance(protocol.threat, Ball) and bench.subject.attacks):
        return _nothing_to_check(bench, "No attack runs.")
    if not protocol.threat.radius:
        return _nothing_to_check(bench, "Epsilon is 0, so there is nowhere to search.")
    sample = draw_sample(bench, dataset, indexes)
    if not sample:
        return _nothing_to_check(bench, "Every case that was looked at fails untouched, or cannot be scored.")
    return _examine(
        Experiments(bench, [case for case, _ in sample], {case.index: seen for case, seen in sample})
    )


def _examine(runs: Experiments) -> Diagnosis:
    subject = runs.subject
    return Diagnosis(
        attacks=tuple(dict.fromkeys(attack.name() for attack in subject.attacks)),
        cases=tuple(case.index for case in runs.cases),
        checks=tuple(check(runs) for check in checks.CHECKS),
        loss_curves=curves.loss_curves(runs),
        epsilon=subject.radius,
        success=curves.success_curve(runs),
        draws=subject.draws if subject.system.is_random else None,
        steadiness=tuple(runs.steadiness),
        cost=runs.bench.meter.cost,
    )


def _nothing_to_check(bench: Bench, reason: str) -> Diagnosis:
    return Diagnosis(checks=tuple(checks.skipped(sign, reason) for sign in Sign), cost=bench.meter.cost)
