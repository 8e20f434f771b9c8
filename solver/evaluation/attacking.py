"""Aims PGD at the classes that are still open, and hands what it finds to the referee."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from solver.attacks.pgd import descend
from solver.evidence import Attempt, Case, Outcome, attempt_with
from solver.referee import Referee
from solver.threats.linf import LInf

BATCH_VALUES = 200_000
MOST_RIVALS = 9


@dataclass(frozen=True)
class Round:
    method: str
    steps: int
    restarts: int
    """Runs from random corners of the box. With none, there is one run from the original."""


ROUNDS = (Round("pgd", steps=20, restarts=0), Round("pgd with restarts", steps=50, restarts=4))


@dataclass(frozen=True)
class Aim:
    case: Case
    rivals: list[int]


class Attacker:
    def __init__(self, threat: LInf, referee: Referee, seed: int) -> None:
        self.threat = threat
        self.referee = referee
        self.seed = seed
        self.outputs = referee.system.differentiable()

    def attack(self, aims: list[Aim], round_: Round) -> Iterator[Attempt]:
        """One attempt for each aim, in order."""
        values = MOST_RIVALS * max(1, round_.restarts) * aims[0].case.image.size if aims else 1
        step = max(1, BATCH_VALUES // values)
        for start in range(0, len(aims), step):
            yield from self._attack_batch(aims[start : start + step], round_)

    def _attack_batch(self, aims: list[Aim], round_: Round) -> Iterator[Attempt]:
        started = time.monotonic()
        runs = [(aim.case, rival, start) for aim in aims for rival, start in self._runs(aim, round_)]
        cases, rivals, starts = zip(*runs, strict=True)
        limits = self.threat.limits(np.stack([case.image for case in cases]))
        labels, owners = np.array([(case.label, case.index) for case in cases]).T
        descent = descend(self.outputs, np.stack(starts), limits, labels, np.array(rivals), round_.steps)
        seconds_per_run = (time.monotonic() - started) / len(runs)
        for case in (aim.case for aim in aims):
            own = np.flatnonzero(owners == case.index)
            best = own[descent.leads[own].argmin()]
            proposals = [descent.points[best]] if descent.leads[best] <= 0 else []
            offered = [
                self.referee.submit(case, self.threat.project(case.image, point)) for point in proposals
            ]
            gradients = len(own) * round_.steps
            yield attempt_with(
                round_.method,
                offered,
                Outcome.INCONCLUSIVE,
                seconds=seconds_per_run * len(own),
                forward=gradients + len(offered),
                backward=gradients,
            )

    def _runs(self, aim: Aim, round_: Round) -> Iterator[tuple[int, np.ndarray]]:
        """Each run's rival and start. The random stream belongs to the case, so batching cannot change it."""
        lower, upper = self.threat.limits(aim.case.image)
        for rival in aim.rivals[:MOST_RIVALS]:
            stream = np.random.default_rng([self.seed, aim.case.index, rival])
            corners = [
                np.where(stream.random(lower.shape) < 0.5, lower, upper) for _ in range(round_.restarts)
            ]
            yield from ((rival, start) for start in corners or [aim.case.image])
