"""Branch and bound on the ReLUs of one case's reduced network, a batch of branches at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from solver.verify import leaves
from solver.verify.advice import Notebook, TreeNotes
from solver.verify.ascent import Climbed, climb
from solver.verify.branches import Branches, prove
from solver.verify.finder import Finder
from solver.verify.frontier import Frontier
from solver.verify.reduction import Reduced
from solver.verify.sketch import Sketch

_ROOT_STEPS = 16
_MOST_STEPS = 24
_LEAST_GAIN = 0.12  # of what the branches lack; when two steps gain less, splitting pays better
_LEAF_STEPS = 200
_BATCH_ENTRIES = 250_000  # branches times inputs and units
_BATCH_LIMITS = (64, 256)
_PROGRAM_ENTRIES = 400_000  # a larger linear program takes seconds
_CLOSING = 0.8  # of the most branches that have waited at once


@dataclass(frozen=True)
class Context:
    """What all the trees of one case share."""

    reduced: Reduced
    sketch: Sketch
    finder: Finder
    solve: leaves.Solve
    checkpoint: Callable[[], None]
    notebook: Notebook | None = None


def bound_roots(context: Context, roots: Branches) -> Climbed:
    climbed = climb(context.sketch, roots, _ROOT_STEPS, context.checkpoint)
    return replace(climbed, branches=prove(context.reduced.network, context.reduced.bounds, climbed.branches))


def seek(context: Context, climbed: Climbed) -> None:
    """Look for a witness from the minimiser of every root that is still open."""
    still_open = ~(climbed.branches.lower > 0)
    if still_open.any():
        context.finder.search(climbed.points[still_open], climbed.branches.clause[still_open])


class Tree:
    """The branches of one clause. Together, those that wait and those set aside cover the input set."""

    def __init__(self, context: Context, root: Branches, room: int) -> None:
        self.context, self.sketch, self.root = context, context.sketch, root
        self.clause = int(root.clause[0])
        self.frontier = Frontier(room)
        self.finished = np.inf  # the least bound of the branches set aside
        self.bounded = self.most_waiting = 0
        self.batch = int(np.clip(_BATCH_ENTRIES // sum(context.reduced.network.widths), *_BATCH_LIMITS))
        self.notes = TreeNotes(context.notebook, context.reduced, self.clause) if context.notebook else None

    @property
    def lower(self) -> float:
        """Proved, once `grow` has returned. If `grow` raises, the tree is spoilt."""
        return min(self.finished, self.frontier.lower)

    @property
    def is_finished(self) -> bool:
        """Every branch is closed, or else no more splitting could close them all."""
        is_stuck = not self.finished > 0 or self.frontier.is_full or self.context.finder.met[self.clause]
        return bool(is_stuck) or not len(self.frontier)

    @property
    def is_closing(self) -> bool:
        return len(self.frontier) < _CLOSING * self.most_waiting

    def grow(self) -> None:
        """Bound the root, or after that, split a batch of branches and bound their halves."""
        branches = self._split() if self.bounded else self.root
        climbed = climb(self.sketch, branches, _MOST_STEPS, self.context.checkpoint, least_gain=_LEAST_GAIN)
        climbed = replace(climbed, branches=self._prove(climbed.branches))
        still_open = ~(climbed.branches.lower > 0)
        if still_open.any():
            self.context.finder.look(climbed.points[still_open], branches.clause[still_open])
        self.bounded += len(branches)
        self._file(climbed)
        self.most_waiting = max(self.most_waiting, len(self.frontier))
        if self.notes and self.lower > 0:
            self.notes.finish()

    def _split(self) -> Branches:
        parents = self.frontier.take(self.batch // 2)
        if self.notes:
            self.notes.split(parents)
        return parents.children(self.bounded)

    def _prove(self, branches: Branches) -> Branches:
        return prove(self.context.reduced.network, self.context.reduced.bounds, branches)

    def _file(self, climbed: Climbed) -> None:
        """Close what can be closed, and queue the rest with their next splits."""
        branches, costs = climbed.branches, _costs(self.sketch, climbed)
        is_leaf = np.count_nonzero(branches.sides == 0, axis=1) == 0
        self._note_closed(branches)
        for index in self._worth_solving(branches, costs, is_leaf):
            solved = self._solve(branches[[index]], is_leaf[index])
            branches.lower[index] = solved.lower[0]
            self._note_closed(solved)
        done = (branches.lower > 0) | is_leaf
        self._set_aside(branches[done])
        if not done.all():
            self.frontier.add(replace(branches, split=_choose(self.sketch, branches, costs))[~done])

    def _worth_solving(self, branches: Branches, costs: np.ndarray, is_leaf: np.ndarray) -> list[int]:
        """Open leaves, and the worst branch if its relaxations cost less than it lacks: splits cannot mend that."""
        chosen = is_leaf & (branches.lower <= 0)
        worst = branches.lower.argmin()
        if self.bounded > 1 and self.sketch.units.on_inputs.size <= _PROGRAM_ENTRIES:
            chosen[worst] |= branches.lower[worst] + costs[worst].sum() <= 0
        return np.flatnonzero(chosen).tolist()

    def _solve(self, branch: Branches, is_leaf: bool) -> Branches:
        finder = self.context.finder
        if is_leaf and self.sketch.ball is not None:  # the program does not know of the ball
            climbed = climb(self.sketch, branch, _LEAF_STEPS, self.context.checkpoint)
            branch = self._prove(climbed.branches)
            finder.search(climbed.points, branch.clause)
        if branch.lower[0] > 0 or finder.met[branch.clause[0]]:
            return branch
        solved = leaves.solve_branch(self.sketch, branch, self.context.solve)
        if solved is None:
            return branch
        branch = self._prove(solved.branch)
        if not branch.lower[0] > 0:
            finder.search(solved.point, branch.clause)
        return branch

    def _note_closed(self, branches: Branches) -> None:
        if self.notes:
            self.notes.close(branches[branches.lower > 0])

    def _set_aside(self, branches: Branches) -> None:
        self.finished = min(self.finished, branches.lower.min(initial=np.inf))


def _costs(sketch: Sketch, climbed: Climbed) -> np.ndarray:
    """[B, units]: what each free ReLU's upper line takes from the bound."""
    return np.maximum(-climbed.on_relus, 0) * sketch.gap * (climbed.branches.sides == 0)


def _choose(sketch: Sketch, branches: Branches, costs: np.ndarray) -> np.ndarray:
    """[B]: the free ReLU whose upper line costs most. Where none is in use, the widest gap is as good as any."""
    return np.where(branches.sides == 0, np.nan_to_num(costs + 1e-9 * sketch.gap), -1).argmax(axis=1)
