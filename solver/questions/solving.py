"""Answering a question: a local search for the best point, then a proof that there is no better one.

The proof for `closest` covers only the points nearer than the one in hand. Few ReLUs are unstable there, so it is
far cheaper than one MIP over the whole domain. A point that refutes the proof starts the next local search.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from solver.budget import Budget, Cancellation, OutOfTime, never
from solver.questions.climbing import approach, climb
from solver.questions.options import Objective, SolveStatus
from solver.questions.proofs import MIP, Proofs
from solver.questions.question import Answer, Point, Question
from solver.questions.space import Space, space_of
from solver.questions.subject import Subject, require_answerable
from solver.questions.witnesses import Witnesses
from solver.verify import Verdict
from solver.verify.reduction import TooLarge

ABSOLUTE_GAP, RELATIVE_GAP = 3e-5, 1e-4  # a gap is closed when it is within either
# A proof rules out improvements of more than this. A lead needs more room, because HiGHS's proofs keep 1e-5 clear.
_PROOF_GAPS = {Objective.CLOSEST: 8e-6, Objective.WORST: 2e-5}
_RELATIVE_PROOF_GAP = 1e-5
_HINT_TOLERANCE = 1e-5  # a hint was judged in float32
_LONGEST_SECONDS = 1e7
_FIRST_PROOF_SHARE, _LADDER_SHARE = 0.3, 0.25
_RUNGS = 7
_FEW_VARIABLES = 128  # up to here LPs are so cheap that a MIP often beats branching on linear bounds
_FIRST_TURN, _TURN_GROWTH = 0.4, 10  # in seconds
_HINT, _SEARCH = "hint", "gradient search"


def solve(
    subject: Subject,
    question: Question,
    *,
    time_limit: float,
    accept: Callable[[Point], bool],
    hints: Sequence[Point] = (),
    cancelled: Callable[[], bool] = never,
    solver_options: Mapping[str, Any] = MappingProxyType({}),
) -> Answer:
    """Settle `question`, or when the time runs out keep the best witness and the proved bound.

    Only a point that `accept` takes is a witness, and once it has refused one the answer is never INFEASIBLE.
    `hints` are points known to reach the target; they are offered like any other. `solver_options` go to HiGHS,
    and its `mip_abs_gap` and `mip_rel_gap` also widen the gap that counts as closed.
    """
    cancellation = Cancellation(cancelled)
    budget = Budget(min(time_limit, _LONGEST_SECONDS), cancellation)
    require_answerable(subject, question.objective, question.margin)
    if not 0 < len(set(question.targets)) < len(subject.network.output):
        raise ValueError("Expected some classes to be targets, but not all of them.")
    if not set(question.targets) <= set(range(len(subject.network.output))):
        raise ValueError(f"Targets must be classes from 0 to {len(subject.network.output) - 1}.")
    search = _Search(space_of(subject.network, question), accept, budget, solver_options)
    status = search.run(hints)
    was_cancelled = status == SolveStatus.TIME_LIMIT and cancellation.happened
    return search.answer(SolveStatus.INTERRUPTED if was_cancelled else status)


class _Search:
    """Costs are minimised: the distance for closest, and the negated lead for worst."""

    def __init__(
        self, space: Space, accept: Callable[[Point], bool], budget: Budget, options: Mapping[str, Any]
    ) -> None:
        self.space, self.budget, self.options = space, budget, options
        self.objective, self.margin = space.question.objective, space.question.margin
        self.is_closest = self.objective == Objective.CLOSEST
        self.witnesses, self.proofs = Witnesses(space, accept, budget), Proofs(space, options)
        self.incumbent: np.ndarray | None = None  # the best point that reaches the target, accepted or not
        self.cost = math.inf  # of the incumbent
        # The proved bound on the cost; for feasibility, on the margin less the lead.
        self.floor = 0.0 if self.is_closest else -math.inf
        self.method, self.attested, self.is_infeasible = _SEARCH, False, False
        self.certificate: bytes | None = None

    def run(self, hints: Sequence[Point]) -> SolveStatus:
        """The status to report if the evidence has not settled the question."""
        try:
            self._take_hints(hints)
            if self.objective == Objective.FEASIBILITY:
                self._find(self._secure)
            else:
                self._optimise()
        except OutOfTime:
            return SolveStatus.TIME_LIMIT
        except TooLarge:
            return SolveStatus.MEMORY_LIMIT
        is_near = self.witnesses.best is not None and self._is_closed(self.cost)
        return SolveStatus.ALMOST_OPTIMAL if is_near else SolveStatus.NUMERICAL_ERROR

    def answer(self, otherwise: SolveStatus) -> Answer:
        witness, cost = self.witnesses.best, self.witnesses.cost
        sign = -1 if self.objective == Objective.WORST else 1
        if witness is not None and (self.objective == Objective.FEASIBILITY or self._is_closed(cost)):
            status = SolveStatus.OPTIMAL
        else:
            status = SolveStatus.INFEASIBLE if self.is_infeasible else otherwise
        return Answer(
            status=status,
            method=self.method,
            witness=witness,
            refused=None if witness else self.witnesses.refused,
            value=sign * cost if witness else math.nan,
            bound=sign * min(self.floor, cost, self.cost),
            solver_attested=self.attested,
            tightening_seconds=self.proofs.tightening_seconds,
            seconds=self.budget.used,
            certificate=self.certificate if status == SolveStatus.INFEASIBLE else None,
        )

    def _is_closed(self, cost: float) -> bool:
        return cost - self.floor <= max(ABSOLUTE_GAP, RELATIVE_GAP * abs(cost), self._gap_asked_for(cost))

    def _gap_asked_for(self, cost: float) -> float:
        return max(self.options.get("mip_abs_gap", 0), self.options.get("mip_rel_gap", 0) * abs(cost))

    def _take_hints(self, hints: Sequence[Point]) -> None:
        """The best hint is offered before any work, so that no time limit can lose it."""
        points = [self.space.variables(hint) for hint in hints]
        usable = [
            point for point in points if point is not None and self.space.reaches(point, _HINT_TOLERANCE)
        ]
        for point in sorted(usable, key=self.space.cost):
            self._keep(point)
            if self.witnesses.offer(point):
                self.method = _HINT
                return

    def _keep(self, point: np.ndarray) -> bool:
        cost = self.space.cost(point)
        if is_better := cost < self.cost:
            self.incumbent, self.cost = point, cost
        return is_better

    def _improves(self, point: np.ndarray) -> bool:
        return self.space.reaches(point) and self._keep(point)

    def _secure(self, point: np.ndarray) -> bool:
        if not self.space.reaches(point):
            return False
        self._keep(point)
        return self.witnesses.secure(point)

    def _find(self, take: Callable[[np.ndarray], bool]) -> None:
        """Look over the whole domain for a point that `take` takes, or prove that none reaches the target."""
        if self.witnesses.best is not None:
            return
        if take(climb(self.space, self.space.whole, self.space.origin, self.margin, self.budget)):
            return
        decision = self.proofs.decide_whole(take, self.budget)
        if decision.verdict == Verdict.PROVED and self.incumbent is not None:
            return  # the two disagree by a hair, so neither is believed
        self.method, self.is_infeasible = decision.method, decision.verdict == Verdict.PROVED
        self.certificate = decision.certificate
        if not self.is_closest:
            offset = self.margin if self.objective == Objective.WORST else 0.0
            self._raise_floor(decision.bound - offset, decision.solver_attested)
        elif self.is_infeasible:
            self._raise_floor(math.inf, decision.solver_attested)
        if decision.verdict == Verdict.TIMEOUT:
            raise OutOfTime

    def _raise_floor(self, floor: float, attested: bool) -> None:
        if floor > self.floor:
            self.floor, self.attested = float(floor), attested

    def _optimise(self) -> None:
        if self.incumbent is None:
            self._find(self._improves)
        if self.incumbent is None:
            return
        if self.is_closest:
            self._improves(approach(self.space, self.incumbent, self.budget))
        self._polish()
        self.proofs.expect_proofs()
        if self._prove() == Verdict.UNDECIDED and not self._optimise_by_mip(self.budget):
            raise OutOfTime
        self._find(lambda point: self.space.reaches(point) and self.witnesses.offer(point))

    def _polish(self) -> None:
        """Take the incumbent to a local optimum, and get a witness as near to that as the caller allows."""
        assert self.incumbent is not None
        if not self.is_closest:
            self._improves(self.witnesses.deepest(self.incumbent))
        elif self.cost > 0 and (nearest := self.witnesses.nearest(self.incumbent, self.margin)) is not None:
            self._improves(nearest)
        self.witnesses.secure(self.incumbent)

    def _prove(self) -> Verdict:
        """UNDECIDED leaves the question to one MIP."""
        if not self.proofs.can_decide or (self.is_closest and not self.space.shrinks_exactly):
            return Verdict.UNDECIDED
        if len(self.space.origin) <= _FEW_VARIABLES:
            return self._take_turns()
        # A proof for closest that is cut short gives no bound, so a slow one first makes way for smaller ones.
        verdict = self._challenge(self.budget.share(_FIRST_PROOF_SHARE) if self.is_closest else self.budget)
        if verdict == Verdict.TIMEOUT and self.is_closest:
            self._climb_ladder(self.budget.share(_LADDER_SHARE))
            verdict = self._challenge(self.budget)
        if verdict == Verdict.TIMEOUT:
            raise OutOfTime
        return verdict

    def _take_turns(self) -> Verdict:
        """Either method can be far quicker than the other, so they get turns of growing length."""
        seconds = _FIRST_TURN
        while (verdict := self._challenge(self.budget.capped(seconds))) == Verdict.TIMEOUT:
            seconds *= _TURN_GROWTH
            if self._optimise_by_mip(self.budget.capped(2 * seconds)):
                return Verdict.PROVED
            self.budget.check()
        return verdict

    def _challenge(self, budget: Budget) -> Verdict:
        """Try to prove that nothing is better than the incumbent, moving on to whatever turns out to be."""
        verdict = Verdict.WITNESS
        while verdict == Verdict.WITNESS:
            gap = max(_PROOF_GAPS[self.objective], _RELATIVE_PROOF_GAP * abs(self.cost))
            verdict = self._rule_out(self.cost - max(gap, self._gap_asked_for(self.cost) / 2), budget)
        return verdict

    def _climb_ladder(self, budget: Budget) -> None:
        """Bisect for the greatest distance within which a proof is quick."""
        too_hard = self.cost
        for rung in range(_RUNGS):
            distance = (self.floor + min(too_hard, self.cost)) / 2
            if self._rule_out(distance, budget.share(2 / (_RUNGS + 1 - rung))) != Verdict.PROVED:
                too_hard = distance

    def _rule_out(self, cost: float, budget: Budget) -> Verdict:
        """Prove that every point that reaches the target costs more than this, or find a new incumbent."""
        if cost <= self.floor:
            return Verdict.PROVED
        self.budget.check()
        distance, level = (cost, self.margin) if self.is_closest else (math.inf, -cost)
        enough = (cost + self.cost) / 2  # a smaller step could be rounding, and the search would never end

        def take(point: np.ndarray) -> bool:
            return self.space.cost(point) <= enough and self._improves(point)

        try:
            decision = self.proofs.decide(distance, level, take, budget)
        except OutOfTime:
            return Verdict.TIMEOUT
        self.method = decision.method
        if not self.is_closest:
            self._raise_floor(cost + decision.bound, decision.solver_attested)
        elif decision.verdict == Verdict.PROVED:
            self._raise_floor(cost, decision.solver_attested)
        if decision.verdict == Verdict.WITNESS:
            self._polish()
        return decision.verdict

    def _optimise_by_mip(self, budget: Budget) -> bool:
        """Whether it finished. The limit leaves the incumbent inside, so HiGHS has an optimum to converge on."""
        if self._is_closed(self.cost):
            return True
        minimise = self.proofs.least_distance if self.is_closest else self.proofs.least_deficit
        try:
            found = minimise(self.cost + max(ABSOLUTE_GAP, RELATIVE_GAP * abs(self.cost)), budget)
        except OutOfTime:
            return False
        except TooLarge:
            if self.is_closest and self.space.shrinks_exactly:
                self._climb_ladder(budget)
            raise
        self.method = MIP
        if not found.is_infeasible:  # that would contradict the incumbent
            self._raise_floor(found.bound, attested=True)
        if found.points:
            self._take_solution(min(found.points, key=self.space.cost))
        return found.is_finished

    def _take_solution(self, point: np.ndarray) -> None:
        """A MIP's point reaches the target only within a looser tolerance than an LP's."""
        if self.space.cost(point) >= self.cost - _PROOF_GAPS[self.objective] / 8:
            return
        nearest = self.witnesses.nearest(point, self.margin) if self.is_closest else None
        if (nearest is not None and self._improves(nearest)) or self._improves(point):
            assert self.incumbent is not None
            self.witnesses.secure(self.incumbent)
