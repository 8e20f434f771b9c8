"""The complete method for one case: ever dearer steps, each on the rivals that the last left open."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import StrEnum
from types import MappingProxyType

import numpy as np

from solver.verify import highs, input_splitting, mip, slopes
from solver.verify.ball import Ball, flatten_set
from solver.verify.box import Box
from solver.verify.goal import Goal, stack
from solver.verify.network import Network
from solver.verify.propagation import Bounds, bound_rows, propagate
from solver.verify.reduction import Reduced, TooLarge, reduce
from solver.verify.relaxation import adaptive, parallel

# HiGHS must rule out margins up to here, not just up to 0: ten times its feasibility tolerance.
_PROOF_MARGIN = 1e-5
# HiGHS stops at the first point this far past the boundary; each refusal sends it deeper.
_WITNESS_MARGINS = (-1e-4, -1e-2, -np.inf)
_CANCEL_POLL_SECONDS = 0.1


class Verdict(StrEnum):
    PROVED = "proved"
    WITNESS = "witness"
    TIMEOUT = "timeout"  # or cancelled
    UNDECIDED = "undecided"  # more time would not help


class Method(StrEnum):
    LINEAR = "linear bounds"
    INPUT_SPLITTING = "branching on inputs"
    OPTIMISED = "optimised bounds"
    MIP = "mip"


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    method: str  # the step that settled the case, or the last one tried
    solver_attested: bool  # the proof rests on HiGHS's status alone
    bound: float  # the best proved lower bound on the least, over the clauses, of a clause's greatest row
    point: np.ndarray | None  # the point that was accepted
    seconds: float


def decide(
    network: Network,
    box: Box | Ball,
    goal: Goal,
    *,
    time_limit: float,
    accept: Callable[[np.ndarray], bool],
    cancelled: Callable[[], bool] = lambda: False,
    known: Bounds | None = None,
    solver_options: Mapping[str, float | bool | str] = MappingProxyType({}),
) -> Decision:
    """Prove that no point of a single box or ball meets `goal`, or find one that `accept` takes.

    `accept` gets float64 points of the network's input shape, inside the set. Nothing else makes a witness: if
    it refuses them all, the case stays open. `known` holds ranges of the first layers that the caller has proved
    over the whole set. `solver_options` go to HiGHS.
    """
    inputs, ball = flatten_set(box, network.input_shape)
    if len(inputs) != 1:
        raise ValueError("Expected a single box.")
    bounds = Bounds(inputs, () if known is None else known.layers, ball)
    return _Search(network, bounds, goal, time_limit, accept, cancelled, solver_options).run()


class _OutOfTime(Exception):
    pass


class _Search:
    def __init__(
        self,
        network: Network,
        known: Bounds,
        goal: Goal,
        time_limit: float,
        accept: Callable[[np.ndarray], bool],
        cancelled: Callable[[], bool],
        options: Mapping[str, float | bool | str],
    ) -> None:
        whole, self.members = stack(goal, len(network.output))
        self.network, self.known, self.inputs = network, known, known.inputs
        self.scored = network.scoring(whole.rows, whole.offsets)
        self.rows = rows = np.eye(len(whole.rows))
        self.accept, self.cancelled, self.options = accept, cancelled, options
        self.started = self.next_poll = time.monotonic()
        self.deadline = self.started + time_limit
        self.lower = np.full(len(rows), -np.inf)
        self.joint = np.full(len(goal), -np.inf)  # bounds on whole clauses, which no single row need reach
        self.method = Method.LINEAR
        self.attested = np.zeros(len(goal), dtype=bool)
        self.witness: np.ndarray | None = None

    def run(self) -> Decision:
        try:
            self._cascade()
        except _OutOfTime:
            return self._decision(Verdict.TIMEOUT)
        except TooLarge:
            return self._decision(Verdict.UNDECIDED)
        if self.witness is not None:
            return self._decision(Verdict.WITNESS)
        return self._decision(Verdict.PROVED if self._is_settled() else Verdict.UNDECIDED)

    def _cascade(self) -> None:
        bounds = self._bound_linearly()
        if self._is_settled() or not np.isfinite(self.lower).all():
            return
        self._split_inputs(bounds)
        if self._is_settled():
            return
        reduced = reduce(self.scored, bounds, self.rows, self._checkpoint)
        self._optimise(reduced)
        if self._is_settled():
            return
        reduced = self._tighten(reduced)
        self._optimise(reduced)
        if not self._is_settled():
            self._solve_all(reduced)

    def _decision(self, verdict: Verdict) -> Decision:
        bound = float(self._clause_bounds().min(initial=np.inf))
        attested = verdict == Verdict.PROVED and bool(self.attested.any())
        return Decision(
            verdict, self.method.value, attested, bound, self.witness, time.monotonic() - self.started
        )

    def _is_settled(self) -> bool:
        return self.witness is not None or not self._open_rows()

    def _open_rows(self) -> list[int]:
        """The likeliest to fail comes first."""
        lower = self._clause_bounds()
        return [int(row) for row in np.argsort(lower) if not lower[row] > 0]

    def _clause_bounds(self) -> np.ndarray:
        lower = np.maximum(self.joint, [self.lower[rows].max() for rows in self.members])
        return np.where(self.attested, _PROOF_MARGIN, lower)

    def _checkpoint(self) -> None:
        now = time.monotonic()
        if now >= self.deadline or (now >= self.next_poll and self.cancelled()):
            raise _OutOfTime
        if now >= self.next_poll:
            self.next_poll = now + _CANCEL_POLL_SECONDS

    @np.errstate(all="ignore")  # an overflow ends as an infinite bound
    def _bound_linearly(self) -> Bounds:
        bounds = self.known
        for relax in (parallel, adaptive):
            if not self._is_settled():
                self._checkpoint()
                bounds = propagate(self.network, bounds, relax, self._checkpoint)
                self.lower = np.maximum(
                    self.lower, bound_rows(self.scored, bounds, self.rows[None], relax)[0]
                )
        return bounds

    def _split_inputs(self, bounds: Bounds) -> None:
        now, clauses = time.monotonic(), self._open_rows()
        if seconds := input_splitting.time_allowed(self.inputs, self.deadline - now):
            self.method = Method.INPUT_SPLITTING
            self.joint[clauses] = input_splitting.split_inputs(
                self.scored,
                bounds,
                [self.members[clause] for clause in clauses],
                deadline=now + seconds,
                offer=self._offer,
                checkpoint=self._checkpoint,
            )

    def _optimise(self, reduced: Reduced) -> None:
        self.method, rows = Method.OPTIMISED, np.concatenate([self.members[row] for row in self._open_rows()])
        found = slopes.optimise(
            reduced.network, reduced.bounds, np.eye(len(self.rows))[rows], self._checkpoint
        )
        self.lower[rows] = np.maximum(self.lower[rows], found.lower)
        for corner in found.corners[~(found.lower > 0)]:
            if self._offer(corner):
                return

    def _tighten(self, reduced: Reduced) -> Reduced:
        """Tighter ranges make more units stable and every big-M smaller, so they also speed up the MIP."""
        bounds = slopes.tighten(reduced.network, reduced.bounds, self._checkpoint)
        return reduce(reduced.network, bounds, np.eye(len(self.rows)), self._checkpoint)

    def _solve_all(self, reduced: Reduced) -> None:
        """Rows share the time, so that a hard one cannot hide another's easy witness."""
        self.method = Method.MIP
        waiting = self._open_rows()
        unfinished = self._solve_each(reduced, waiting)
        if unfinished and unfinished != waiting[-1:]:  # the last row has already had all the time left
            unfinished = self._solve_each(reduced, unfinished)
        if unfinished:
            raise _OutOfTime

    def _solve_each(self, reduced: Reduced, rows: list[int]) -> list[int]:
        """Give each row but the last half of the time left. Returns those that still need more."""
        unfinished = []
        for row in rows:
            deadline = self.deadline if row == rows[-1] else (time.monotonic() + self.deadline) / 2
            if self._solve(reduced, row, deadline) == highs.Status.OUT_OF_TIME:
                unfinished.append(row)
            if self.witness is not None:
                return []
        return unfinished

    def _solve(self, reduced: Reduced, row: int, deadline: float) -> highs.Status:
        self.next_poll = 0.0  # a solve that was cancelled must not be followed by another
        self._checkpoint()
        program, has_point = mip.encode(reduced, self.members[row], _PROOF_MARGIN), False
        for target in _WITNESS_MARGINS:
            options = {**self.options, "objective_target": target}
            solution = highs.solve(program, deadline - time.monotonic(), options, self.cancelled)
            if solution.point is not None:
                has_point = True
                if self._offer(solution.point[: self.inputs.lower.size]):
                    break
            if solution.status != highs.Status.TARGET_REACHED:
                break
        if solution.status == highs.Status.INFEASIBLE and not has_point:
            self.attested[row] = True
        return solution.status

    def _offer(self, flat: np.ndarray) -> bool:
        if self.known.ball is not None:
            flat = self.known.ball.pull_in(flat[None])[0]
        point = np.clip(flat, self.inputs.lower[0], self.inputs.upper[0]).reshape(self.network.input_shape)
        if self.accept(point):
            self.witness = point
        return self.witness is not None
