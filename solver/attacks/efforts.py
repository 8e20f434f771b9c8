"""One attack's work on one case, from its runs to its result."""

import math
from dataclasses import dataclass, field

import numpy as np

from solver.attacks.ledger import Ledger, Stop
from solver.attacks.pursuit import Pursuit
from solver.cost import Cost
from solver.streams import Purpose, stream_for

FINALISTS = 2


@dataclass
class Health:
    """Counts of gradients, over all of a case's runs."""

    taken: int = 0
    zero: int = 0
    non_finite: int = 0

    @property
    def is_sound(self) -> bool:
        return 2 * (self.zero + self.non_finite) < self.taken


@dataclass(frozen=True)
class Result:
    point: np.ndarray
    """The best one seen, as encoded. On a random system, where the best is partly luck, the last of the best run."""
    alternatives: list[np.ndarray]
    """Random systems: other points that deserve the selection draws."""
    failed: bool
    """Whether the real system failed there. On a random system: often enough, on the search's own late draws."""
    fooled: bool
    """Whether the twin did, whatever the real system then said."""
    failing: float
    """The share of answers that failed, which is 0 or 1 unless the system is random."""
    lead: float
    """Below zero, a rival is ahead. Infinite if no scores were seen."""
    losses: list[float]
    """At each step or query of the best run, from its start. The search tries to raise it."""
    first_success: int | None
    """The position in its run of the first point that failed, from 0."""
    health: Health
    saw_non_finite: bool
    """Whether any gradient or output was NaN or infinite."""
    cost: Cost
    seconds: float
    stop: Stop | None


@dataclass(eq=False)
class Run:
    """One path through the ball, with a stream of its own for its start, its moves and the system's draws."""

    effort: "Effort"
    stream: np.random.Generator
    restart: int = 0
    rival: int | None = None
    losses: list[float] = field(default_factory=list)
    history: list[tuple[float, float]] = field(default_factory=list)
    """The failing share and the lead of each point of the ball that it looked at."""
    best: np.ndarray | None = None
    merit: tuple[bool, bool, float] = (False, False, -math.inf)
    """Whether the best point failed, whether it fooled the twin, and its loss."""
    lead: float = math.inf
    last: np.ndarray | None = None
    """Where a descent ended."""

    def note(self, point: np.ndarray, loss: float, lead: float, failing: float, fooled: bool = False) -> None:
        effort = self.effort
        effort.saw_non_finite |= math.isnan(loss)
        if failing >= effort.threshold and effort.first_success is None:
            effort.first_success = len(self.losses)
        self.losses.append(loss)
        self.history.append((failing, lead))
        is_certain = not effort.is_random
        merit = (is_certain and failing > 0, is_certain and fooled, loss)
        if merit > self.merit:
            self.best, self.merit, self.lead = point.copy(), merit, lead
        effort.succeeded |= merit[0]

    def note_end(self, point: np.ndarray, lead: float, failed: bool) -> None:
        """The real answer to where a descent ended. It has no loss, so it competes by its lead."""
        effort = self.effort
        effort.saw_non_finite |= math.isnan(lead)
        if failed and effort.first_success is None:
            effort.first_success = len(self.losses)
        if not self.merit[0] and (failed or (lead < self.lead and not self.merit[1])):
            self.best, self.merit, self.lead = point.copy(), (failed, failed, self.merit[2]), lead
        effort.succeeded |= failed

    @property
    def ending(self) -> tuple[float, float]:
        """The failing share and the lead that it reached. One draw may be luck, so a random system's are means."""
        if not self.effort.is_random:
            return float(self.merit[0]), self.lead
        failing, lead = np.mean(self.history[-math.ceil(len(self.history) / 4) :], axis=0)
        return float(failing), float(lead)

    def promise(self) -> tuple[float, bool, float]:
        failing, lead = self.ending
        return failing, self.merit[1], -lead


@dataclass(eq=False)
class Effort:
    pursuit: Pursuit
    seed: int
    name: str
    is_random: bool
    threshold: float
    """The failing share that counts as a success."""
    stops_early: bool = True
    ledger: Ledger = field(default_factory=Ledger)
    health: Health = field(default_factory=Health)
    finalists: list[Run] = field(default_factory=list)
    succeeded: bool = False
    """Never on a random system, where no draw may retire a case."""
    first_success: int | None = None
    saw_non_finite: bool = False
    stop: Stop | None = None

    @property
    def is_done(self) -> bool:
        return self.succeeded and self.stops_early

    def begin(self, restart: int = 0, rival: int | None = None) -> Run:
        stream = stream_for(
            self.seed, self.pursuit.case.index, Purpose.SEARCH, self.name, restart, str(rival)
        )
        return Run(self, stream, restart, rival)

    def end(self, run: Run) -> None:
        if run.best is not None:
            self.finalists = sorted([*self.finalists, run], key=Run.promise, reverse=True)[:FINALISTS]

    def result(self) -> Result:
        best = self.finalists[0] if self.finalists else None
        point, *alternatives = self._points() or [self.pursuit.case.original]
        failing, lead = best.ending if best else (0.0, math.inf)
        return Result(
            point=point,
            alternatives=alternatives,
            failed=failing >= self.threshold,
            fooled=bool(best and best.merit[1]),
            failing=failing,
            lead=lead,
            losses=best.losses if best else [],
            first_success=self.first_success,
            health=self.health,
            saw_non_finite=self.saw_non_finite,
            cost=self.ledger.cost,
            seconds=self.ledger.seconds,
            stop=None if self.succeeded else self.stop,
        )

    def _points(self) -> list[np.ndarray]:
        ends = [run.last for run in self.finalists] if self.is_random else []
        points = (*ends, *(run.best for run in self.finalists[:1]))
        return [point for point in points if point is not None][:FINALISTS]
