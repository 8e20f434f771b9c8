"""Running one attack record on a batch of cases, with no referee.

gateway = Gateway(system, threat, failure, seed=0, radius=0.05)
results = run_attack(Apgd(steps=20, draws=8), gateway, cases)
"""

from collections.abc import Sequence

import numpy as np

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.efforts import Effort, Result
from solver.attacks.gateway import Gateway
from solver.attacks.pursuit import Pursuit
from solver.evidence import Case

BATCH_VALUES = 400_000
SURVEY_DRAWS = 16


def run_attack(
    attack: Attack, gateway: Gateway, cases: Sequence[Case], *, name: str = "", stop_early: bool = True
) -> list[Result]:
    """A result for each case, in order. Runs with different `name`s draw from different streams.

    Without `stop_early`, a case that has failed still takes its whole budget, which gives whole loss curves.
    """
    pursuits = [pursuit_of(case, gateway) for case in cases]
    return pursue(attack, gateway, pursuits, name or attack.name(), attack.needs_survey, stop_early)


def pursuit_of(case: Case, gateway: Gateway) -> Pursuit:
    return Pursuit(case, gateway.failure.rivals(case.label, gateway.class_count))


def pursue(
    attack: Attack,
    gateway: Gateway,
    pursuits: Sequence[Pursuit],
    name: str,
    survey: bool,
    stop_early: bool = True,
) -> list[Result]:
    """Carry on from what earlier attacks learnt. With `survey`, first look at originals not yet seen."""
    gateway.require(attack.access)
    threshold = gateway.failure.probability
    step = max(1, BATCH_VALUES // (pursuits[0].case.original.size * attack.width)) if pursuits else 1
    results: list[Result] = []
    for at in range(0, len(pursuits), step):
        batch = pursuits[at : at + step]
        efforts = [
            Effort(each, gateway.seed, name, gateway.is_random, threshold, stop_early) for each in batch
        ]
        results += _work(attack, gateway, efforts, survey)
    return results


def _work(attack: Attack, gateway: Gateway, efforts: list[Effort], survey: bool) -> list[Result]:
    gateway.start_clock()
    if survey:
        _survey(gateway, [effort for effort in efforts if effort.pursuit.original_leads is None])
    before = [effort.pursuit.lead for effort in efforts]
    attack.search(gateway, efforts)
    results = [effort.result() for effort in efforts]
    for effort, result, lead in zip(efforts, results, before, strict=True):
        _weigh(attack, effort.pursuit, result, lead)
    return results


def _survey(gateway: Gateway, efforts: list[Effort]) -> None:
    answers = max(1, SURVEY_DRAWS // gateway.draws_per_answer)
    runs = [effort.begin(restart=-1) for effort in efforts]
    runs = [runs[row] for row in np.flatnonzero(gateway.admit(runs, answers))] if runs else []
    if runs:
        originals = np.stack([run.effort.pursuit.case.original for run in runs])
        leads = gateway.scores(runs, originals, answers).leads
        assert leads is not None
        for run, row in zip(runs, leads, strict=True):
            run.effort.pursuit.original_leads = row
            run.effort.pursuit.see(row)


def _weigh(attack: Attack, pursuit: Pursuit, result: Result, lead_before: float) -> None:
    """Decide whether a lead that is still wide can be believed."""
    if attack.access is Access.GRADIENTS:
        pursuit.followed_gradients = True
        pursuit.is_guided |= result.health.is_sound
    elif attack.access is Access.SCORES and pursuit.followed_gradients:
        pursuit.was_misled |= result.lead < lead_before
    elif attack.access is Access.SCORES:
        pursuit.is_guided |= len(set(result.losses)) > 2
