"""The complete methods, on the ranges that the question's tightening gives."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from solver.budget import Budget
from solver.questions.options import Tightening
from solver.questions.space import Space
from solver.verify import Bounds, Decision, Verdict, decide, highs, mip, reaching, tightening
from solver.verify.goal import Clause, stack
from solver.verify.program import Program, Solution, Status
from solver.verify.propagation import propagate
from solver.verify.reduction import reduce
from solver.verify.relaxation import adaptive
from solver.verify.tightening import Tightened

MIP = "mip"
_PROOF_MARGIN = 1e-5  # HiGHS must rule out leads this far short of the level: ten times its tolerance
_WITNESS_DEPTH = 1e-4
_TIGHTENING_SHARE = 0.5
_EXACT = {"mip_rel_gap": 1e-6, "mip_abs_gap": 1e-6}
# With a local optimum in hand, HiGHS would spend most of its time looking for what is already known.
_NO_HEURISTICS = {
    "mip_heuristic_effort": 0.0,
    **{
        f"mip_heuristic_run_{name}": False
        for name in ("feasibility_jump", "rens", "rins", "root_reduced_cost")
    },
}


@dataclass(frozen=True)
class Optimum:
    """What HiGHS found for all the targets together."""

    points: list[np.ndarray]
    bound: float  # on the cost; at most the limit that was set
    is_finished: bool  # False if the time ran out
    is_infeasible: bool


class Proofs:
    def __init__(self, space: Space, options: Mapping[str, Any]) -> None:
        self.space, self.options = space, options
        self.tightening_seconds = 0.0
        self._tightened: Tightened | None = None
        self._tightened_within = -math.inf

    @property
    def can_decide(self) -> bool:
        """`decide` would replace interval ranges with linear ones, so those go straight to a MIP."""
        return self.space.question.tightening != Tightening.INTERVAL_ARITHMETIC

    def expect_proofs(self) -> None:
        """From now on the task is to confirm an optimum, not to find a first point."""
        self.options = {**_NO_HEURISTICS, **self.options}

    def decide(
        self, distance: float, level: float, take: Callable[[np.ndarray], bool], budget: Budget
    ) -> Decision:
        """Is there a point in `space.within(distance)` with a lead of `level`? `take` gets flat variables."""
        if not self.can_decide:
            return self._decide_by_mip(distance, level, take, budget)
        known = self._known(distance, budget)
        decision = decide(
            self.space.network,
            self.space.shaped(known.bounds),
            self._goal(level),
            time_limit=budget.left,
            accept=lambda point: take(point.ravel()),
            cancelled=budget.cancelled,
            known=known.bounds,
            solver_options=self.options,
        )
        return replace(decision, solver_attested=decision.solver_attested or known.solver_attested)

    def decide_whole(self, take: Callable[[np.ndarray], bool], budget: Budget) -> Decision:
        """Does any point of the domain reach the target? Only this proof can have a certificate.

        No certificate holds the LPs that tightened some ranges, so a proof on those is made again without them.
        """
        question = self.space.question
        if question.tightening == Tightening.LINEAR or not question.trusts_highs:
            return self._decide_plainly(take, budget, question.trusts_highs)
        decision = self.decide(math.inf, question.margin, take, budget)
        if not question.certifies or decision.verdict != Verdict.PROVED or decision.solver_attested:
            return decision
        again = self._decide_plainly(take, budget, trusts_highs=False)
        return again if again.verdict in (Verdict.PROVED, Verdict.WITNESS) else decision

    def _decide_plainly(
        self, take: Callable[[np.ndarray], bool], budget: Budget, trusts_highs: bool
    ) -> Decision:
        return decide(
            self.space.network,
            self.space.shaped(self.space.whole),
            self._goal(self.space.question.margin),
            time_limit=budget.left,
            accept=lambda point: take(point.ravel()),
            cancelled=budget.cancelled,
            solver_options=self.options,
            certifies=self.space.question.certifies,
            trusts_highs=trusts_highs,
        )

    def least_distance(self, limit: float, budget: Budget) -> Optimum:
        programs = self._programs(limit, self.space.question.margin, 0.0, budget)
        programs = [self.space.minimising_distance(program, limit) for program in programs]
        return self._solve(programs, limit, {}, budget)

    def least_deficit(self, limit: float, budget: Budget) -> Optimum:
        """The deficit is the lead, negated."""
        return self._solve(self._programs(math.inf, 0.0, limit, budget), limit, {}, budget)

    def _decide_by_mip(
        self, distance: float, level: float, take: Callable[[np.ndarray], bool], budget: Budget
    ) -> Decision:
        started, programs = time.monotonic(), self._programs(distance, level, _PROOF_MARGIN, budget)
        found = self._solve(programs, _PROOF_MARGIN, {"objective_target": -_WITNESS_DEPTH}, budget)
        point = next(filter(take, found.points), None)
        if point is not None or found.is_infeasible:
            verdict = Verdict.PROVED if point is None else Verdict.WITNESS
        else:
            verdict = Verdict.UNDECIDED if found.is_finished else Verdict.TIMEOUT
        bound = found.bound if found.is_infeasible else found.bound - _PROOF_MARGIN
        return Decision(verdict, MIP, True, bound, point, time.monotonic() - started)

    def _goal(self, level: float) -> list[Clause]:
        return reaching(self.space.question.targets, len(self.space.network.output), level)

    def _programs(self, distance: float, level: float, ceiling: float, budget: Budget) -> list[Program]:
        """For each target, minimise how far its lead falls short of `level`, up to `ceiling`."""
        network, bounds = self.space.network, self._known(distance, budget).bounds
        if self.can_decide:
            bounds = propagate(network, bounds, adaptive, budget.check)
        whole, members = stack(self._goal(level), len(network.output))
        scored = network.scoring(whole.rows, whole.offsets)
        reduced = reduce(scored, bounds, np.eye(len(whole.rows)), budget.check)
        return [mip.encode(reduced, rows, ceiling) for rows in members]

    def _solve(
        self, programs: list[Program], limit: float, options: Mapping[str, Any], budget: Budget
    ) -> Optimum:
        """Targets share the time, so that a hard one cannot hide another's easy witness."""
        options = {**_EXACT, **self.options, **options}
        latest = [Solution(Status.OUT_OF_TIME)] * len(programs)
        points, bounds = [], np.full(len(programs), -np.inf)
        for _ in range(min(len(programs), 2)):
            waiting = [
                index for index, solution in enumerate(latest) if solution.status == Status.OUT_OF_TIME
            ]
            for position, index in enumerate(waiting):
                seconds = budget.left / (len(waiting) - position)
                latest[index] = solution = highs.solve(programs[index], seconds, options, budget.cancelled)
                bounds[index] = max(
                    bounds[index], limit if solution.status == Status.INFEASIBLE else solution.bound
                )
                if solution.point is not None:
                    points.append(self.space.admit(solution.point[: len(self.space.origin)]))
                if solution.status == Status.TARGET_REACHED:
                    return Optimum(points[::-1], min(bounds.min(), limit), True, False)
        statuses = {solution.status for solution in latest}
        is_infeasible = statuses == {Status.INFEASIBLE} and not points
        return Optimum(points, min(bounds.min(), limit), Status.OUT_OF_TIME not in statuses, is_infeasible)

    def _known(self, distance: float, budget: Budget) -> Tightened:
        """Ranges within a distance. Those that took LPs are kept, since they also hold within any smaller one."""
        question, region, started = self.space.question, self.space.within(distance), time.monotonic()
        if question.tightening == Tightening.LINEAR:
            return Tightened(region)
        if question.tightening == Tightening.INTERVAL_ARITHMETIC:
            self._tightened = tightening.by_intervals(self.space.network, region)
        elif self._tightened is None or distance > self._tightened_within:
            run = highs.Runner(budget.share(_TIGHTENING_SHARE), question.tightening_options or {})
            integral = question.tightening == Tightening.MIP
            self._tightened = tightening.by_programs(
                self.space.network, region, run, budget.check, integral=integral
            )
            self._tightened_within = distance
        self.tightening_seconds += time.monotonic() - started
        bounds: Bounds = replace(region, layers=self._tightened.bounds.layers)
        return replace(self._tightened, bounds=bounds)
