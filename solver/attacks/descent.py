"""The one descent loop. An attack supplies the start and the step."""

from itertools import compress, islice, product
from typing import ClassVar

import numpy as np
from pydantic import Field

from solver.access import Access
from solver.attacks import Attack
from solver.attacks.aims import Aim, Evasion, Loss
from solver.attacks.efforts import Effort, Run
from solver.attacks.feedback import Feedback
from solver.attacks.gateway import Gateway
from solver.attacks.region import Region
from solver.system.surrogates import NONE, PREFERRED

RUNS_AT_ONCE = 32
"""For one case. A fixed number, so that where a search stops does not depend on the batch."""


class Stepper:
    """Moves R runs. Each of its arrays has a row for each run."""

    def advance(
        self, step: int, region: Region, points: np.ndarray, loss: np.ndarray, gradients: np.ndarray
    ) -> np.ndarray:
        raise NotImplementedError

    def keep(self, rows: np.ndarray) -> None:
        vars(self).update(
            {name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)}
        )


class GradientAttack(Attack):
    steps: int = Field(100, ge=1, le=1_000_000, title="Steps", description="Gradients in each run.")
    loss: Loss = Field(
        Loss.MARGIN,
        title="Loss",
        description="Cross-entropy, the margin between logits, or that margin over their spread (DLR).",
    )
    rivals: int | None = Field(
        None,
        ge=1,
        le=100_000,
        title="Rivals",
        description="Aim a run at each of this many classes, the likeliest first. By default, one run takes any.",
    )
    restarts: int = Field(1, ge=1, le=10_000, title="Starts", description="How many times each run is made.")
    random_start: bool = Field(
        True, title="Start at random", description="Otherwise the first run starts at the original."
    )
    bare_steps: int = Field(
        0,
        ge=0,
        le=1_000_000,
        title="Steps on the bare model",
        description="Taken first, with the obstructing stages left out, to choose where each run starts.",
    )
    surrogate: str = Field(
        PREFERRED,
        min_length=1,
        max_length=100,
        title="Surrogate",
        description=f'What stands in for a stage on the way back (BPDA). "{NONE}" keeps the true derivatives. A stage '
        "that offers none of this name uses its first.",
    )
    detector: Evasion = Field(
        Evasion.JOINT,
        title="Against the rejection rule",
        description="Ignore it, add its score to the loss, follow whichever condition is unmet, or do that without "
        "undoing the other. Where a rejection is a failure, all but the first try to cause one.",
    )
    weight: float = Field(
        5, gt=0, le=1e9, title="Weight of the rule's score", description="In the joint objective."
    )

    access: ClassVar[Access] = Access.GRADIENTS

    @property
    def needs_survey(self) -> bool:
        return self.near is not None or self.rivals is not None

    @property
    def ignores_guard(self) -> bool:
        return self.detector is Evasion.IGNORE

    @property
    def width(self) -> int:
        return min((self.rivals or 1) * self.restarts, RUNS_AT_ONCE)

    @property
    def aim(self) -> Aim:
        return Aim(self.loss, self.surrogate, self.detector, self.weight)

    def stepper(self, points: np.ndarray) -> Stepper:
        raise NotImplementedError

    def search(self, gateway: Gateway, efforts: list[Effort]) -> None:
        waiting = {effort: product(range(self.restarts), self._sought(effort)) for effort in efforts}
        while runs := [
            effort.begin(restart, rival)
            for effort, starts in waiting.items()
            if not (effort.is_done or effort.stop)
            for restart, rival in islice(starts, RUNS_AT_ONCE)
        ]:
            _Descent(self, gateway, runs).run()

    def name(self) -> str:
        surrogate = "" if self.surrogate in (PREFERRED, NONE) else f" via {self.surrogate}"
        detector = "" if self.detector in (Evasion.IGNORE, Evasion.JOINT) else f"{self.detector} "
        start = " from bare" if self.bare_steps else ""
        return f"{'aimed ' if self.rivals else ''}{detector}{self.kind}-{self.loss}{surrogate}{start}"

    def describe(self) -> str:
        aimed = f" at each of the {self.rivals} likeliest rivals" if self.rivals else ""
        starts = f" from {self.restarts} starts" if self.restarts > 1 else ""
        starts += f", starting where {self.bare_steps} steps on the bare model end" if self.bare_steps else ""
        loss = {Loss.CE: "cross-entropy", Loss.MARGIN: "margin", Loss.DLR: "DLR"}[self.loss]
        guides = "" if self.surrogate in (NONE, PREFERRED) else f', by the surrogate "{self.surrogate}"'
        evasion = (
            ""
            if self.detector in (Evasion.IGNORE, Evasion.JOINT)
            else f", with the {self.detector} objective"
        )
        steps = f"{self.steps} steps of {self.kind.upper()} on the {loss} loss"
        return f"{steps}{aimed}{starts}{guides}{evasion}{self._conditions()}"

    def _sought(self, effort: Effort) -> list[int | None]:
        if self.rivals and effort.pursuit.rivals:
            return [*effort.pursuit.near_rivals(self.near)[: self.rivals]]
        return [None]


class _Descent:
    """The iterates are continuous, but the system is only ever shown their encoded form."""

    def __init__(self, attack: GradientAttack, gateway: Gateway, runs: list[Run]) -> None:
        self.attack, self.gateway, self.runs = attack, gateway, runs
        self.region = gateway.region(runs)
        self.points = self.region.project(self.region.originals)
        if (rows := np.array([attack.random_start or run.restart > 0 for run in runs])).any():
            self.points[rows] = self.region[rows].scattered([run.stream for run in compress(runs, rows)])
        self.stepper = attack.stepper(self.points)

    def run(self) -> None:
        attack, begun = self.attack, self.runs
        self._start_on_the_bare_model()
        for step in range(attack.steps):
            if not self._keep(self.gateway.admit(self.runs, attack.draws, attack.aim)):
                break
            self._step(step)
        self._finish()
        for run in begun:
            run.effort.end(run)

    def _start_on_the_bare_model(self) -> None:
        """Nothing that it sees is noted, since that is not the deployed system."""
        attack, count = self.attack, self.attack.bare_steps
        aim = Aim(attack.loss, attack.surrogate, is_bare=True)
        for step in range(count):
            if not self._keep(self.gateway.admit(self.runs, attack.draws, aim)):
                return
            gradients = self.gateway.gradients(self.runs, self.points, attack.draws, aim).gradients
            assert gradients is not None
            stride = self.region.stride(self.points, np.nan_to_num(gradients, posinf=0, neginf=0))
            self.points = self.region.project(self.points + (1 - step / count) * stride)
            self.stepper = attack.stepper(self.points)

    def _step(self, step: int) -> None:
        shown = self.region.encode(self.points)
        feedback = self.gateway.gradients(self.runs, shown, self.attack.draws, self.attack.aim)
        assert feedback.gradients is not None
        self._note(shown, feedback, self._confirmed(shown, feedback.failing))
        gradients = self._usable(feedback.gradients)
        self.points = self.stepper.advance(step, self.region, self.points, feedback.loss, gradients)

    def _keep(self, rows: np.ndarray) -> bool:
        if not rows.all():
            self._leave(~rows)
            self.runs, self.region, self.points = (
                list(compress(self.runs, rows)),
                self.region[rows],
                self.points[rows],
            )
            self.stepper.keep(rows)
        return bool(self.runs)

    def _leave(self, rows: np.ndarray) -> None:
        if self.gateway.is_random and rows.any():
            ends = self.region[rows].encode(self.points[rows])
            for run, point in zip(compress(self.runs, rows), ends, strict=True):
                run.last = point.copy()

    def _confirmed(self, shown: np.ndarray, failing: np.ndarray) -> np.ndarray:
        """A run ends only when the real system agrees with the twin."""
        if self.gateway.is_random or not failing.any():
            return failing
        rows = np.flatnonzero(failing)
        rows = rows[self.gateway.admit([self.runs[row] for row in rows], 1)]
        confirmed = np.zeros_like(failing)
        if len(rows):
            confirmed[rows] = self.gateway.labels([self.runs[row] for row in rows], shown[rows], 1).failing
        return confirmed

    def _note(self, shown: np.ndarray, feedback: Feedback, failing: np.ndarray) -> None:
        assert feedback.leads is not None
        figures = (feedback.loss, feedback.leads.min(axis=1), failing, feedback.failing > 0)
        rows = zip(self.runs, shown, feedback.leads, *(each.tolist() for each in figures), strict=True)
        for run, point, leads, *seen in rows:
            run.note(point, *seen)
            run.effort.pursuit.see(leads)

    def _usable(self, gradients: np.ndarray) -> np.ndarray:
        """A fault is counted against its own case, and whatever is finite is still followed."""
        largest = np.abs(gradients).reshape(len(gradients), -1).max(axis=1)
        is_finite = np.isfinite(largest)
        for run, is_zero, is_good in zip(self.runs, (largest == 0).tolist(), is_finite.tolist(), strict=True):
            health = run.effort.health
            health.taken += 1
            health.zero += is_zero
            health.non_finite += not is_good
            run.effort.saw_non_finite |= not is_good
        return gradients if is_finite.all() else np.nan_to_num(gradients, posinf=0, neginf=0)

    def _finish(self) -> None:
        """The last step's result has not been seen. On a random system, the selection draws will judge it."""
        if self.gateway.is_random:
            self._leave(np.ones(len(self.runs), dtype=bool))
        elif self.runs and self._keep(self.gateway.admit(self.runs, 1)):
            shown = self.region.encode(self.points)
            feedback = self.gateway.scores(self.runs, shown, 1)
            assert feedback.leads is not None
            for run, point, leads, failing in zip(
                self.runs, shown, feedback.leads, feedback.failing, strict=True
            ):
                run.note_end(point, float(leads.min()), bool(failing))
                run.effort.pursuit.see(leads)
