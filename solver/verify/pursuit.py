"""The effort on one clause: a little branching, then narrower ranges, then branching to the end."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from solver.verify import narrowing
from solver.verify.branches import Branches, roots
from solver.verify.branching import Context, Tree

_TRIAL = 1.0  # branches for each ReLU: about the cost of one round of narrowing
_LONGEST_TRIAL = 4.0
_CLOSING = 0.3  # the share of bounded branches still open; it is 0.5 while none close
_NARROWED_COST = 0.8  # the units that are narrowed cause this much of the relaxations' cost
_WORTHWHILE = 0.1  # a round must win this share of what the bound lacks for another to follow


class Pursuit:
    """Works in short steps, so that clauses can take turns. `lower` is true whenever a step is interrupted."""

    def __init__(self, context: Context, root: Branches, ceiling: float) -> None:
        self.context, self.root, self.ceiling = context, root, ceiling
        self.clause = int(root.clause[0])
        self.tree = Tree(context, context.reduced.bounds, root)
        self.floor, self.cap = -np.inf, np.inf
        self.is_finished = False
        self._steps = self._run()

    @property
    def lower(self) -> float:
        return max(self.floor, min(self.tree.lower, self.cap))

    @property
    def is_closing(self) -> bool:
        return len(self.tree.frontier) < _CLOSING * self.tree.bounded

    def step(self) -> None:
        next(self._steps, None)

    def _run(self) -> Iterator[None]:
        costs = self.tree.plant()
        while not self.tree.is_finished and self._is_on_trial():
            self.tree.grow()
            yield
        while not self.tree.is_finished:
            lack = -self.tree.root.lower[0]
            costs = self._focus(costs)
            yield
            if not -self.tree.root.lower[0] < (1 - _WORTHWHILE) * lack:
                break
        while not self.tree.is_finished:
            self.tree.grow()
            yield
        self.is_finished = True

    def _is_on_trial(self) -> bool:
        budget = _LONGEST_TRIAL if self.is_closing else _TRIAL
        return self.tree.bounded < budget * len(self.context.sketch)

    def _focus(self, costs: np.ndarray) -> np.ndarray:
        """Start a new tree, on ranges that hold only where the clause is within the ceiling of being met."""
        reduced = replace(self.context.reduced, bounds=self.tree.bounds)
        bounds = narrowing.focus(
            reduced, self.tree.root, _dearest(costs), self.ceiling, self.context.checkpoint
        )
        self.floor, self.cap = self.lower, self.ceiling
        root = replace(
            roots(self.root.shares > 0, bounds), clause=self.root.clause, shares=self.tree.root.shares
        )
        if narrowing.is_empty(bounds):
            root.lower[0] = np.inf
        self.tree = Tree(self.context, bounds, root)
        return self.tree.plant()


def _dearest(costs: np.ndarray) -> np.ndarray:
    """A mask of the fewest units that make up most of the cost."""
    order = np.argsort(-costs)
    wanted = np.zeros(len(costs), dtype=bool)
    wanted[order] = costs[order].cumsum() - costs[order] < _NARROWED_COST * costs.sum()
    return wanted
