"""The complete method for one case: ever dearer steps, each on the clauses that the last left open."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from types import MappingProxyType

import numpy as np

from solver.budget import Budget, Cancellation, OutOfTime, never
from solver.certificate_format.steps import Rule
from solver.verify import advice, highs, input_splitting, mip, narrowing
from solver.verify.ball import Ball, flatten_set
from solver.verify.box import Box
from solver.verify.branches import Branches, roots
from solver.verify.branching import Context, Tree, bound_roots, seek
from solver.verify.cell_advice import CellNotes
from solver.verify.finder import Finder, Found
from solver.verify.goal import Goal, stack
from solver.verify.margins import first_pass
from solver.verify.network import Network
from solver.verify.propagation import Bounds, bound_rows, propagate
from solver.verify.reduction import Reduced, TooLarge, fits, reduce
from solver.verify.relaxation import adaptive
from solver.verify.sketch import sketch_of, unit_ranges
from solver.verify.sparse_reduction import reduce_sparsely

# HiGHS must rule out shortfalls up to here, not just up to 0: ten times its feasibility tolerance.
_PROOF_MARGIN = 1e-5
# HiGHS stops at the first point this far past the boundary; each refusal sends it deeper.
_WITNESS_MARGINS = (-1e-4, -1e-2, -np.inf)
_REDUCED_AGAIN_BELOW = 0.7
_MEMORY_BYTES = 200_000_000  # for all the waiting branches
_FIRST_TURN = 4.0  # seconds of branching before HiGHS is tried
_TURN_GROWTH = 3
_SOLVER_SHARE = 0.4  # of the branching turn before it
_SHORTEST_SOLVE = 0.3
_LONGEST_LINEAR_SOLVE = 5.0
_SHARED_ENTRIES = 500_000  # on a larger program, HiGHS does not get past the root in a turn


class Verdict(StrEnum):
    PROVED = "proved"
    WITNESS = "witness"
    TIMEOUT = "timeout"  # or cancelled
    UNDECIDED = "undecided"  # more time would not help


class Method(StrEnum):
    LINEAR = "linear bounds"
    INPUT_SPLITTING = "branching on inputs"
    OPTIMISED = "optimised bounds"
    BRANCHING = "branch and bound"
    MIP = "mip"


@dataclass(frozen=True)
class Decision:
    verdict: Verdict
    method: str  # the step that settled the case, or the last one tried
    solver_attested: bool  # the proof, or the bound, rests on HiGHS's status alone
    bound: float  # the best proved lower bound on the least, over the clauses, of a clause's greatest row
    point: np.ndarray | None  # the point that was accepted
    seconds: float
    certificate: bytes | None = None  # if one was asked for, of a proof that does not rest on HiGHS


def decide(
    network: Network,
    box: Box | Ball,
    goal: Goal,
    *,
    time_limit: float,
    accept: Callable[[np.ndarray], bool],
    cancelled: Callable[[], bool] = never,
    known: Bounds | None = None,
    solver_options: Mapping[str, float | bool | str] = MappingProxyType({}),
    certifies: bool = False,
    trusts_highs: bool = True,
) -> Decision:
    """Prove that no point of a single box or ball meets `goal`, or find one that `accept` takes.

    `accept` gets float64 points of the network's input shape, inside the set. Nothing else makes a witness: if
    it refuses them all, the case stays open. `known` holds ranges of the first layers that the caller has proved
    over the whole set. `solver_options` go to HiGHS, which solves no MIP unless `trusts_highs`.

    `certifies` needs a goal made by `reaching` from targets in rising order, and nothing `known`.
    """
    inputs, ball = flatten_set(box, network.input_shape)
    if len(inputs) != 1:
        raise ValueError("Expected a single box.")
    bounds = Bounds(inputs, () if known is None else known.layers, ball)
    if certifies and bounds.layers:
        raise ValueError("A certificate cannot rest on ranges that were proved elsewhere.")
    budget = Budget(time_limit, Cancellation(cancelled))
    return _Search(network, bounds, goal, budget, accept, solver_options, certifies, trusts_highs).run()


class _Search:
    """The goal's rows, offsets included, are the outputs of `scored`. A clause is ruled out by a bound above 0."""

    def __init__(
        self,
        network: Network,
        known: Bounds,
        goal: Goal,
        budget: Budget,
        accept: Callable[[np.ndarray], bool],
        options: Mapping[str, float | bool | str],
        certifies: bool,
        trusts_highs: bool,
    ) -> None:
        self.conditions, self.members = stack(goal, len(network.output))
        self.network, self.known, self.inputs = network, known, known.inputs
        self.scored = network.scoring(self.conditions.rows, self.conditions.offsets)
        self.budget, self.accept, self.options = budget, accept, options
        self.lower = np.full(len(goal), -np.inf)  # proved without HiGHS's word
        self.ruled_out = np.zeros(len(goal), dtype=bool)  # by HiGHS's word
        self.doubted = np.zeros(len(goal), dtype=bool)  # a refused point speaks against that word
        self.exhausted = np.full(len(goal), not trusts_highs)  # HiGHS has no more to say about these
        self.notebook = advice.Notebook(self.members) if certifies else None
        self.method = Method.LINEAR
        self.witness: np.ndarray | None = None

    def run(self) -> Decision:
        try:
            with np.errstate(all="ignore"):  # an overflow ends as an infinite bound
                self._cascade()
        except Found:
            return self._decision(Verdict.WITNESS)
        except OutOfTime:
            return self._decision(Verdict.TIMEOUT)
        except TooLarge:
            pass
        return self._decision(Verdict.UNDECIDED)

    def _decision(self, otherwise: Verdict) -> Decision:
        if self.witness is not None:  # which outranks anything that HiGHS has said
            return Decision(
                otherwise, self.method.value, False, self._least(self.lower), self.witness, self.budget.used
            )
        bound = self._least(np.where(self.attested & ~(self.lower > 0), _PROOF_MARGIN, self.lower))
        verdict, attested = Verdict.PROVED if bound > 0 else otherwise, bound > self._least(self.lower)
        method = Method.MIP if attested and bound > 0 else self.method
        certificate = self.notebook.certificate() if self.notebook and not self._open().size else None
        return Decision(verdict, method.value, attested, bound, None, self.budget.used, certificate)

    @property
    def attested(self) -> np.ndarray:
        return self.ruled_out & ~self.doubted

    @staticmethod
    def _least(lower: np.ndarray) -> float:
        return float(lower.min(initial=np.inf))

    def _open(self) -> np.ndarray:
        """The clauses with no proof of the verifier's own, the likeliest to be met first."""
        order = np.argsort(self.lower)
        return order[~(self.lower[order] > 0)]

    def _cascade(self) -> None:
        bounds = self._bound_linearly()
        if not self._open().size or not np.isfinite(self.lower).all():
            return
        self._split_inputs(bounds)
        if self._open().size and fits(bounds, len(self.scored.output)):
            self._work_on(self._reduce(self.scored, bounds))
        elif self._unsolved().size:
            self._solve_all(reduce_sparsely(self.scored, bounds, self.budget.check))

    def _work_on(self, reduced: Reduced) -> None:
        context = self._context(reduced)
        whole = self._optimise(context)
        if self._open().size and sum(map(bool, reduced.network.widths[1:])) > 1:
            context = self._context(self._tighten(reduced))
            whole = self._optimise(context)
        if self._open().size:
            self._branch_and_solve(context, whole[~(whole.lower > 0)])

    def _bound_linearly(self) -> Bounds:
        """CROWN's slopes are used only if nothing better will fit in memory."""
        self.budget.check()
        rows = self.conditions.rows[None]
        bounds, lower = first_pass(self.network, self.known, rows, self.budget.check)
        self._note_rows(lower[0], bounds, "parallel")
        if self._open().size and not fits(bounds, rows.shape[1]):
            bounds = propagate(self.network, bounds, adaptive, self.budget.check)
            self._note_rows(bound_rows(self.network, bounds, rows, adaptive)[0], bounds, "adaptive")
        return bounds

    def _note_rows(self, lower: np.ndarray, bounds: Bounds, rule: Rule) -> None:
        if self.notebook:
            self.notebook.add(*advice.linear_pass(bounds, rule))
        lower = np.nextafter(lower + self.conditions.offsets, -np.inf)
        self.lower = np.maximum(self.lower, [lower[outputs].max() for outputs in self.members])

    def _split_inputs(self, bounds: Bounds) -> None:
        if seconds := input_splitting.time_allowed(bounds, self.budget.left):
            self.method, clauses = Method.INPUT_SPLITTING, self._open()
            lower = input_splitting.split_inputs(
                self.scored,
                bounds,
                [self.members[clause] for clause in clauses],
                budget=self.budget.capped(seconds),
                offer=self._offer,
                checkpoint=self.budget.check,
                notes=CellNotes(self.notebook, clauses) if self.notebook else None,
            )
            self.lower[clauses] = np.maximum(self.lower[clauses], lower)
            if self.witness is not None:
                raise Found

    def _reduce(self, network: Network, bounds: Bounds, units: np.ndarray | None = None) -> Reduced:
        """If the network is itself reduced, `units` are its units' numbers in the whole one."""
        reduced = reduce(network, bounds, np.eye(len(network.output)), self.budget.check)
        reduced = reduced if units is None else replace(reduced, units=units[reduced.units])
        if self.notebook:
            self.notebook.add(advice.reduction(reduced.units))
        return reduced

    def _tighten(self, reduced: Reduced) -> Reduced:
        """Each reduction multiplies the allowance for rounding, so a second must save a good share of the units."""
        bounds = narrowing.tighten(
            reduced, self.budget.check, self.notebook.tightening(reduced) if self.notebook else None
        )
        if unit_ranges(bounds).unstable.mean() < _REDUCED_AGAIN_BELOW:
            return self._reduce(reduced.network, bounds, reduced.units)
        return replace(reduced, bounds=bounds)

    def _context(self, reduced: Reduced) -> Context:
        members = np.array([np.isin(np.arange(len(self.scored.output)), outputs) for outputs in self.members])
        sketch = sketch_of(reduced.network, reduced.bounds)
        finder = Finder(reduced, sketch, members, self._offer, self.budget.check)
        return Context(reduced, sketch, finder, self._solve_linear, self.budget.check, self.notebook)

    def _optimise(self, context: Context) -> Branches:
        """Bound each open clause as a whole, and look for witnesses where the bounds are least."""
        self.method, clauses = Method.OPTIMISED, self._open()
        whole = roots(context.finder.members[clauses], context.reduced.bounds)
        climbed = bound_roots(context, replace(whole, clause=clauses, lower=self.lower[clauses]))
        self.lower[clauses] = climbed.branches.lower
        if self.notebook:
            self.notebook.add_roots(context.reduced, climbed.branches[climbed.branches.lower > 0])
        seek(context, climbed)
        return climbed.branches

    def _branch_and_solve(self, context: Context, whole: Branches) -> None:
        """Branching proves better and HiGHS finds better, so they take turns of growing length."""
        trees = [Tree(context, whole[[index]], _MEMORY_BYTES // len(whole)) for index in range(len(whole))]
        is_small = context.sketch.units.on_inputs.size <= _SHARED_ENTRIES
        seconds = _FIRST_TURN
        while trees := self._branch(trees, seconds):
            if self.attested[self._open()].all():
                return  # branching has had its turn to find a proof that does not rest on HiGHS
            if is_small and not all(tree.is_closing for tree in trees):
                self._solve_some(context.reduced, seconds * _SOLVER_SHARE)
            seconds *= _TURN_GROWTH
        self._solve_all(context.reduced)

    def _solve_all(self, reduced: Reduced) -> None:
        while self._unsolved().size:
            self._solve_some(reduced, self.budget.left)

    def _branch(self, trees: list[Tree], seconds: float) -> list[Tree]:
        """Always work on the clause with the lowest bound. Returns the trees that need more time."""
        self.method, stop = Method.BRANCHING, self.budget.used + seconds
        while trees and self.budget.used < stop:
            tree = min(trees, key=lambda tree: self.lower[tree.clause])
            tree.grow()
            self.lower[tree.clause] = tree.lower
            if tree.is_finished:
                trees.remove(tree)
        return trees

    def _unsolved(self) -> np.ndarray:
        clauses = self._open()
        return clauses[~self.exhausted[clauses]]

    def _solve_some(self, reduced: Reduced, seconds: float) -> None:
        """Each clause but the last gets half the time left, so that a hard one cannot hide an easy witness."""
        clauses = self._unsolved()
        stop = self.budget.used + min(seconds, self.budget.left)
        for position, clause in enumerate(clauses):
            self.budget.check()  # a solve that was cancelled must not be followed by another
            share = (stop - self.budget.used) / (1 if clause == clauses[-1] else 2)
            if position == 0 or share >= _SHORTEST_SOLVE:
                self._solve(reduced, clause, share)

    def _solve(self, reduced: Reduced, clause: int, seconds: float) -> None:
        self.method, stop = Method.MIP, self.budget.used + seconds
        program = mip.encode(reduced, self.members[clause], _PROOF_MARGIN)
        for target in _WITNESS_MARGINS:
            options = {**self.options, "objective_target": target}
            solution = highs.solve(program, stop - self.budget.used, options, self.budget.cancelled)
            self.doubted[clause] |= solution.point is not None
            if solution.point is not None and self._offer(solution.point[: self.inputs.lower.size]):
                raise Found
            if solution.status != highs.Status.TARGET_REACHED:
                break
        self.ruled_out[clause] = solution.status == highs.Status.INFEASIBLE
        self.exhausted[clause] = solution.status != highs.Status.OUT_OF_TIME

    def _solve_linear(self, program: highs.Program) -> highs.Solution:
        """The answer is only ever a proposal, so a failure costs nothing but the chance."""
        try:
            return highs.solve(
                program, min(self.budget.left, _LONGEST_LINEAR_SOLVE), {}, self.budget.cancelled
            )
        except highs.SolverError:
            return highs.Solution(highs.Status.UNKNOWN)

    def _offer(self, flat: np.ndarray) -> bool:
        if self.known.ball is not None:
            flat = self.known.ball.pull_in(flat[None])[0]
        point = np.clip(flat, self.inputs.lower[0], self.inputs.upper[0]).reshape(self.network.input_shape)
        if not np.isfinite(point).all():
            return False
        if self.accept(point):
            self.witness = point
            return True
        outputs = self.scored.evaluate(point[None])[0]
        self.doubted |= [outputs[own].max() <= _PROOF_MARGIN for own in self.members]
        return False
