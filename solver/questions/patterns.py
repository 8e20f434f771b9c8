"""Descent to an exact local optimum, across the ReLUs' activation patterns.

Within one pattern the network is affine, so its best point comes from an LP. That point lies on the pattern's
edge wherever a ReLU holds it back, and the next pattern is the one beyond those edges. A pattern has a condition
for each ReLU and each rival class, but few of them bind, so each becomes a row only once a point breaks it.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from solver.budget import Budget
from solver.questions.space import Space
from solver.verify import Box, mip, outer
from solver.verify.highs import Runner
from solver.verify.norms import with_cuts
from solver.verify.pieces import forward, gradients
from solver.verify.program import BASIC, Basis, Program, Solution, over

_MAX_PATTERNS = 100
_ROWS_A_ROUND = 64
_BROKEN = 1e-8
_ON_EDGE = 1e-7
_BINDING = 1e-9  # a smaller dual is noise
_PROGRESS = 1e-8
_ANY_LEAD = 1e8
_OPTIONS = {"presolve": "off"}  # it takes longer than these LPs do


class Descent:
    """Minimises the distance, or if not `nearest` maximises the lead. Each LP starts from the last one's basis.

    Conditions are numbered by ReLU, then by class. The `program` holds what is true in every pattern, and the
    basis has its rows first, then those of the `conditions` that bound last time.
    """

    def __init__(self, space: Space, *, nearest: bool) -> None:
        self.space, self.nearest = space, nearest
        program = mip.within_ball(over(space.whole.inputs[0]), space.whole)
        program, (self.lead,) = program.with_columns(Box(np.array([-_ANY_LEAD]), np.array([_ANY_LEAD])))
        if nearest:
            self.program = space.minimising_distance(program, np.inf)
        else:
            self.program = replace(program, cost=-program.minimising(self.lead).cost)
        self.fixed_rows = len(self.program.rows)
        self.pattern = np.zeros((1, sum(space.network.widths[1:])), bool)
        self.target = space.question.targets[0]
        self.conditions = np.zeros(0, int)
        self.basis: Basis | None = None
        self.added: dict[int, int] = {}  # the row of each condition in the LP that is being solved

    def descend(self, start: np.ndarray, level: float, budget: Budget) -> np.ndarray | None:
        """The best point met that has a lead of at least `level`. None if the pattern at `start` has no such point."""
        self._enter(start)
        best, least = None, np.inf
        for _ in range(_MAX_PATTERNS):
            solution, edges = self._solve(start, level, budget)
            if solution.point is None or solution.bound > least - _PROGRESS * max(abs(solution.bound), 1):
                break
            best, least = self.space.admit(solution.point[: len(start)]), solution.bound
            if not len(edges):
                break
            self.pattern[0, edges] ^= True
        return best

    def _enter(self, point: np.ndarray) -> None:
        """A ReLU on its edge keeps the side that it had, which suits the basis."""
        units, outputs = forward(self.space.network, point[None])
        self.pattern = np.where(np.abs(units) <= _ON_EDGE, self.pattern, units > 0)
        self.target = max(self.space.question.targets, key=outputs[0].__getitem__)

    def _solve(self, start: np.ndarray, level: float, budget: Budget) -> tuple[Solution, np.ndarray]:
        """The optimum of the present pattern, and the ReLUs that hold it back."""
        lower = self.program.columns.lower.copy()
        lower[self.lead], self.added = level, {}
        program = replace(self.program, columns=Box(lower, self.program.columns.upper))
        program = self._with_conditions(program, self.conditions, start)
        rival = self.pattern.size + np.argmin(self._slacks(start, 0.0)[self.pattern.size :], keepdims=True)
        program = self._with_conditions(program, np.setdiff1d(rival, self.conditions), start)
        program, solution = outer.cut(program, Runner(budget, _OPTIONS), self._separate, self.basis)
        if solution.point is None or solution.basis is None or solution.duals is None:
            return replace(solution, point=None), np.zeros(0, int)
        conditions, rows = np.array([*self.added]), np.array([*self.added.values()])
        self._remember(program, solution.basis, conditions, rows)
        return solution, conditions[(conditions < self.pattern.size) & (solution.duals[rows] > _BINDING)]

    def _remember(self, solved: Program, basis: Basis, conditions: np.ndarray, rows: np.ndarray) -> None:
        """Drop the conditions and cuts that have slack. What is left of the basis is still a basis."""
        tight = basis.rows != BASIC
        kept = np.setdiff1d(np.flatnonzero(tight | (np.arange(len(tight)) < self.fixed_rows)), rows)
        self.program, self.conditions = solved.keeping(kept), conditions[tight[rows]]
        self.basis = Basis(basis.columns, basis.rows[np.r_[kept, rows[tight[rows]]]])

    def _separate(self, program: Program, point: np.ndarray) -> Program:
        variables = point[: len(self.space.origin)]
        slacks = self._slacks(variables, point[self.lead])
        slacks[[*self.added]] = 0
        broken = np.argsort(slacks)[: min(_ROWS_A_ROUND, np.count_nonzero(slacks < -_BROKEN))]
        return with_cuts(self._with_conditions(program, broken, variables), point)

    def _slacks(self, variables: np.ndarray, lead: float) -> np.ndarray:
        """[units + K]: each condition holds where its slack is at least 0."""
        units, outputs = forward(self.space.network, variables[None], self.pattern)
        ahead = outputs[0, self.target] - outputs[0] - lead
        ahead[list(self.space.question.targets)] = np.inf
        return np.r_[np.where(self.pattern, units, -units)[0], ahead]

    def _with_conditions(self, program: Program, conditions: np.ndarray, variables: np.ndarray) -> Program:
        """The slacks are affine, so their values at any `variables` fix the rows' sides."""
        if not len(conditions):
            return program
        units = self.pattern.size
        chosen, is_rival = (
            conditions[:, None] == np.arange(units + len(self.space.network.output)),
            conditions >= units,
        )
        on_outputs = -1.0 * chosen[:, units:]
        on_outputs[:, self.target] = is_rival
        slopes = gradients(
            self.space.network, self.pattern, on_outputs, chosen[:, :units] * (2.0 * self.pattern - 1)
        )
        skipped = sparse.csr_array((len(conditions), self.lead - len(variables)))
        matrix = sparse.hstack(
            [sparse.csr_array(slopes), skipped, sparse.csr_array(-1.0 * is_rival[:, None])]
        )
        self.added |= {condition: row for row, condition in enumerate(conditions.tolist(), len(program.rows))}
        return program.with_rows(
            matrix, slopes @ variables - self._slacks(variables, 0.0)[conditions], np.inf
        )
