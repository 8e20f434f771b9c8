"""Aims PGD at the classes that are still open, and hands what it finds to the referee."""

import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from solver.attacks.pgd import Runs, descend
from solver.cost import Cost, Meter
from solver.evidence import Attempt, Case, Outcome, attempt_with
from solver.referee import Referee
from solver.system.gradients import trace
from solver.system.surrogates import PREFERRED
from solver.threats.ball import Ball

BATCH_VALUES = 100_000
MOST_RIVALS = 9


@dataclass(frozen=True)
class Round:
    method: str
    steps: int
    restarts: int
    """Runs from random points on the ball's edge. With none, there is one run from the original."""


ROUNDS = (Round("pgd", steps=20, restarts=0), Round("pgd with restarts", steps=50, restarts=4))


@dataclass(frozen=True)
class Aim:
    case: Case
    rivals: list[int]
    """Likeliest first."""


@dataclass(frozen=True)
class _Run:
    case: Case
    rival: int
    start: np.ndarray


class Attacker:
    def __init__(self, threat: Ball, referee: Referee, seed: int) -> None:
        self.threat = threat
        self.referee = referee
        self.seed = seed
        referee.system.model.twin()

    def outputs(self, images: Tensor) -> Tensor:
        streams = [np.random.default_rng(self.seed)] * len(images)
        return trace(self.referee.system, images, streams, PREFERRED, Meter()).logits

    def attack(self, aims: list[Aim], round_: Round) -> Iterator[Attempt]:
        """One attempt for each aim, in order."""
        batch: list[_Run] = []
        for aim in aims:
            batch += self._runs(aim, round_)
            if aim is aims[-1] or len(batch) * aim.case.image.size >= BATCH_VALUES:
                yield from self._attack_batch(batch, round_)
                batch = []

    def _attack_batch(self, runs: list[_Run], round_: Round) -> Iterator[Attempt]:
        started, threat = time.monotonic(), self.threat
        descent = descend(self.outputs, self._stacked(runs), threat.ball_norm, threat.radius, round_.steps)
        seconds_per_run = (time.monotonic() - started) / len(runs)
        owners = np.array([run.case.index for run in runs])
        for case in {run.case.index: run.case for run in runs}.values():
            own = np.flatnonzero(owners == case.index)
            best = own[descent.leads[own].argmin()]
            proposals = [descent.points[best]] if descent.leads[best] <= -self.referee.failure.margin else []
            offered = [self.referee.submit(case, threat.project(case.image, point)) for point in proposals]
            gradients = len(own) * round_.steps
            yield attempt_with(
                round_.method,
                offered,
                Outcome.INCONCLUSIVE,
                seconds=seconds_per_run * len(own),
                cost=Cost(gradients, gradients),
            )

    def _runs(self, aim: Aim, round_: Round) -> Iterator[_Run]:
        """The random stream belongs to the case, so batching cannot change it."""
        shape = aim.case.image.shape
        for rival in aim.rivals[:MOST_RIVALS]:
            stream = np.random.default_rng([self.seed, aim.case.index, rival])
            starts = [stream.normal(size=shape) * 100 * self.threat.radius for _ in range(round_.restarts)]
            yield from (_Run(aim.case, rival, start) for start in starts or [np.zeros(shape)])

    def _stacked(self, runs: list[_Run]) -> Runs:
        originals = np.stack([run.case.image for run in runs])
        lower, upper = (limit.astype(np.float64) - originals for limit in self.threat.limits(originals))
        safe = np.ones((len(runs), self.referee.system.model.class_count), dtype=bool)
        for row, run in zip(safe, runs, strict=True):
            row[self.referee.rivals(run.case)] = False
        starts, rivals = np.stack([run.start for run in runs]), np.array([run.rival for run in runs])
        return Runs(originals.astype(np.float64), starts, (lower, upper), rivals, safe)
