"""How long the machines' part of a plan will take, and how sharp a figure its cases can give.

One answer of the real system is timed, and the searches' budgets are counted in such answers.
"""

import math
import statistics
import time
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evalsite.campaigns.inputs.drafts import Plan
from evalsite.campaigns.jobs import chunks, presence
from evalsite.campaigns.models import Lane
from evalsite.campaigns.words.wording import counted
from solver.attacks import Attack
from solver.attacks.descent import GradientAttack
from solver.intervals import clopper_pearson
from solver.threats.ball import Ball
from solver.threats.semantic import Semantic
from solver.threats.text import Text

TIMED_ANSWERS, TIMING_SECONDS = 15, 0.5
START_SECONDS = 8
"""A worker's imports, and its opening of the files."""
ANSWERS_FOR_A_GRADIENT = 3
STEP_SECONDS = 0.002
"""What a search's step costs beside its passes. The cases of a job take their steps together."""
CANDIDATE_SECONDS = 0.0003
DIAGNOSTIC_GRADIENTS = 10_000
# What only running can tell.
BROKEN_SHARE = SPENT_QUERIES_SHARE = 0.5
UNCERTAINTY = 3
"""The factor by which the range reaches either side of the best guess."""


@dataclass(frozen=True)
class Estimate:
    seconds: float
    workers: int
    """Those running now. With none, the time is for one."""
    cases: int
    proving_seconds: float = 0
    """The most that proofs can add. One takes a moment or its whole limit, and only running it tells which."""

    @property
    def time(self) -> str:
        return roughly(self.seconds)

    @property
    def longest_time(self) -> str:
        return roughly(self.seconds + self.proving_seconds)

    @property
    def time_range(self) -> str:
        return f"{roughly(self.seconds / UNCERTAINTY)} to {roughly(self.seconds * UNCERTAINTY)}"

    @property
    def points(self) -> float:
        """Half the width of a 95% interval where it is widest, in percentage points."""
        low, high = clopper_pearson(self.cases / 2, self.cases, 0.05)
        return 50 * (high - low)


def estimate_of(plan: Plan) -> Estimate:
    workers, cases = presence.workers().filter(lane=Lane.ALL, only_campaign=None).count(), len(plan.indexes)
    sharing = max(1, min(workers, cases))
    proving = plan.evaluation.can_prove * plan.protocol.search.time_limit * cases / sharing
    return Estimate(seconds_for(plan, answer_seconds(plan), sharing), workers, cases, proving)


def answer_seconds(plan: Plan) -> float:
    system, stream = plan.evaluation.referee.system, np.random.default_rng(0)
    taken: list[float] = []
    for index in plan.indexes[:TIMED_ANSWERS]:
        example, started = plan.dataset.images([index]), time.perf_counter()
        system.respond(example, [stream])
        taken.append(time.perf_counter() - started)
        if sum(taken) > TIMING_SECONDS:
            break
    return statistics.median_low(taken)


def seconds_for(plan: Plan, answer: float, workers: int) -> float:
    """Without the proofs. `answer` is the time of one answer of the whole system."""
    search, evaluation = plan.protocol.search, plan.evaluation
    each = min(_attacking(plan, answer) + _generating(plan, answer), search.time_limit)
    if evaluation.referee.system.is_random:
        each += answer * 2 * (plan.protocol.failure.draws + search.selection_draws)
    return START_SECONDS + each * len(plan.indexes) / workers + _diagnosing(plan, answer)


def roughly(seconds: float) -> str:
    if seconds < 55:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 90 * 60:
        return counted(round(seconds / 60), "minute")
    return counted(round(seconds / 3600), "hour") if seconds < 48 * 3600 else f"{seconds / 86400:,.0f} days"


def _attacking(plan: Plan, answer: float) -> float:
    planned = plan.evaluation.particulars.in_effect
    step = STEP_SECONDS / min(math.ceil(len(plan.indexes) / chunks.FEWEST_CHUNKS), chunks.MOST_CASES)
    rivals = plan.evaluation.referee.system.model.class_count - 1

    def total(attacks: Iterable[Attack]) -> float:
        return sum(_share_reached(each) * _attack_seconds(each, answer, step, rivals) for each in attacks)

    # The generic suite stops at its first success, and meets only cases that are known to break.
    compared = BROKEN_SHARE * BROKEN_SHARE if planned.compares else 1
    return (1 - BROKEN_SHARE) * total(planned.attacks) + compared * total(planned.baseline)


def _share_reached(attack: Attack) -> float:
    """A gate lets through roughly the share of cases that it names."""
    return 1 if attack.near is None else min(attack.near, 1)


def _attack_seconds(attack: Attack, answer: float, step: float, rivals: int) -> float:
    if isinstance(attack, GradientAttack):
        runs = min(attack.rivals or 1, rivals) * attack.restarts
        gradients = runs * attack.draws * ANSWERS_FOR_A_GRADIENT * answer
        return attack.steps * (gradients + step * math.ceil(runs / attack.width))
    return getattr(attack, "queries", 0) * (attack.draws * answer + step / ANSWERS_FOR_A_GRADIENT)


def _generating(plan: Plan, answer: float) -> float:
    threat, search = plan.protocol.threat, plan.protocol.search
    if isinstance(threat, Text):
        return SPENT_QUERIES_SHARE * threat.queries * answer
    if not isinstance(threat, Semantic):
        return 0
    tries = {"grid": threat.grid_size(), "random": search.worst_of, "refine": search.refinements}
    draws = search.screening_draws if plan.evaluation.referee.system.is_random else 1
    return sum(tries.get(method, 0) for method in plan.protocol.methods) * (
        draws * answer + CANDIDATE_SECONDS
    )


def _diagnosing(plan: Plan, answer: float) -> float:
    """One worker does it, after the rest."""
    wanted = plan.protocol.search.diagnostics
    runs = isinstance(plan.protocol.threat, Ball) and (
        not plan.evaluation.can_prove if wanted is None else wanted
    )
    return runs * DIAGNOSTIC_GRADIENTS * ANSWERS_FOR_A_GRADIENT * answer
