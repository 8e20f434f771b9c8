"""The only way from an attack to the system. It enforces access and limits, and charges each case."""

import time
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from solver.access import Access
from solver.attacks.aims import Aim, Evasion
from solver.attacks.efforts import Effort, Run
from solver.attacks.feedback import Feedback
from solver.attacks.goal import Goal
from solver.attacks.ledger import Limits, Stop
from solver.attacks.region import Region
from solver.cost import Cost, Meter
from solver.failure import FailureEvent
from solver.system import System
from solver.threats.ball import Ball

BATCH_VALUES = 2_000_000


class Overreach(RuntimeError):
    """An attack asked for more than the threat or the cap allows. That is a fault of the attack."""


class Gateway:
    """`radius` replaces the threat's own, for sweeps. Points are float32 [R, C, H, W], one for each run."""

    def __init__(
        self,
        system: System,
        threat: Ball,
        failure: FailureEvent,
        *,
        seed: int = 0,
        radius: float | None = None,
        limits: Limits | None = None,
    ) -> None:
        self._system = system
        self._goal = Goal(system, failure)
        self._limits = limits or Limits()
        self._charged_until = time.monotonic()
        self._shape: tuple[int, ...] = ()
        self.threat = threat
        self.failure = failure
        self.seed = seed
        self.radius = threat.radius if radius is None else radius
        self.is_random = system.is_random
        self.draws_per_answer = system.draws_per_answer
        self.class_count = system.model.class_count

    def region(self, runs: Sequence[Run]) -> Region:
        originals = np.stack([run.effort.pursuit.case.original for run in runs])
        return Region.around(originals, self.threat.ball_norm, self.radius, self.threat.encoding)

    def draws(self, wanted: int) -> int:
        return wanted if self.is_random else 1

    def start_clock(self) -> None:
        self._charged_until = time.monotonic()

    def admit(self, runs: Sequence[Run], draws: int, aim: Aim | None = None) -> np.ndarray:
        """Which runs may take one more look: a gradient if `aim` is given, and otherwise the real answer."""
        admitted, cancelled = np.zeros(len(runs), dtype=bool), self._limits.cancelled()
        passes, promised = self._passes(runs, draws, aim), Counter[Effort]()
        for row, run in enumerate(runs):
            effort = run.effort
            if effort.is_done:
                continue
            promised[effort] += passes
            ledger = effort.pursuit.ledger
            stop = Stop.CANCELLED if cancelled else ledger.obstacle(promised[effort], self._limits)
            admitted[row], effort.stop = stop is None, stop or effort.stop
        return admitted

    def labels(self, runs: Sequence[Run], points: np.ndarray, draws: int) -> Feedback:
        """Only whether the real system fails."""
        feedback = self._ask(runs, points, draws, Evasion.IGNORE)
        return Feedback(feedback.failing, np.where(np.isnan(feedback.loss), np.nan, feedback.failing))

    def scores(
        self, runs: Sequence[Run], points: np.ndarray, draws: int, detector: Evasion = Evasion.IGNORE
    ) -> Feedback:
        """The real system's scores. The loss is the margin, with the rejection rule's score unless it is ignored."""
        self.require(Access.SCORES)
        return self._ask(runs, points, draws, detector)

    def gradients(self, runs: Sequence[Run], points: np.ndarray, draws: int, aim: Aim) -> Feedback:
        """The twin's scores and gradients, behind the real stages."""
        self.require(Access.GRADIENTS)
        # The web process reads attack records, and should not pay for importing torch.
        from solver.attacks.gradient.estimate import estimate

        self._require_funds(runs, self._passes(runs, draws, aim))
        meter = Meter()
        feedback = estimate(self._goal, runs, points, self.draws(draws), aim, meter)
        self._charge(runs, meter.cost)
        return feedback

    def require(self, access: Access) -> None:
        if not self.threat.access.includes(access):
            raise Overreach(f"The attack asked for {access}, but the attacker has only {self.threat.access}.")

    def _ask(self, runs: Sequence[Run], points: np.ndarray, draws: int, detector: Evasion) -> Feedback:
        self._require_funds(runs, self._passes(runs, draws, None))
        meter, draws = Meter(), self.draws(draws)
        rows, step = np.repeat(np.arange(len(runs)), draws), max(1, BATCH_VALUES // points[0].size)
        batches = (rows[at : at + step] for at in range(0, len(rows), step))
        parts = [
            self._answers([runs[row] for row in batch], points[batch], detector, meter) for batch in batches
        ]
        self._charge(runs, meter.cost)
        failing, loss, leads = (
            np.concatenate(part).reshape(len(runs), draws, -1).mean(axis=1)
            for part in zip(*parts, strict=True)
        )
        return Feedback(failing[:, 0], loss[:, 0], leads)

    def _answers(
        self, runs: Sequence[Run], points: np.ndarray, detector: Evasion, meter: Meter
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        response = self._system.respond(points, [run.stream for run in runs], meter)
        labels = np.array([run.effort.pursuit.case.label for run in runs])
        leads = self._goal.leads(self._goal.logits(response.outputs), labels)
        loss = -leads.min(axis=1)
        if detector is not Evasion.IGNORE and response.suspicion is not None:
            loss = self._goal.with_suspicion(loss, response.suspicion)
        is_finite = np.isfinite(response.outputs).all(axis=1)
        if response.suspicion is not None:
            is_finite &= np.isfinite(response.suspicion)
        return self._goal.occurs(response, labels) & is_finite, np.where(is_finite, loss, np.nan), leads

    def _passes(self, runs: Sequence[Run], draws: int, aim: Aim | None) -> int:
        """What one look will cost one run."""
        self._shape = runs[0].effort.pursuit.case.original.shape if runs else self._shape
        guard, draws = self._system.guard, self.draws(draws)
        if aim is None:
            return draws * self._system.draws_per_answer * self._passes_per_draw
        follows_guard = guard and guard.detector.has_gradient and aim.detector is not Evasion.IGNORE
        return draws * (self._passes_per_draw if follows_guard else 1)

    @cached_property
    def _passes_per_draw(self) -> int:
        return self._system.passes_per_draw(np.zeros(self._shape, np.float32))

    def _require_funds(self, runs: Sequence[Run], passes: int) -> None:
        if self._limits.passes is not None:
            for pursuit, count in Counter(run.effort.pursuit for run in runs).items():
                if not pursuit.ledger.affords(count * passes, self._limits):
                    raise Overreach(
                        f"The attack asked for more than {self._limits.passes} passes for one case."
                    )

    def _charge(self, runs: Sequence[Run], cost: Cost) -> None:
        """Every run of a batch does the same work."""
        count, since, self._charged_until = len(runs), self._charged_until, time.monotonic()
        share = Cost(cost.forward // count, cost.backward // count, cost.draws // count)
        seconds = (self._charged_until - since) / count
        for run in runs:
            run.effort.ledger.charge(share, seconds)
            run.effort.pursuit.ledger.charge(share, seconds)
