"""Branch and bound on the inputs, for sets in which few of them vary."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from solver.budget import Budget
from solver.verify import descent
from solver.verify.box import Box
from solver.verify.cell_advice import CellNotes
from solver.verify.cell_bounds import ClauseBounds, bound_clauses, relax
from solver.verify.cells import Cells, join, share_of
from solver.verify.network import UNDERFLOW, Network
from solver.verify.propagation import Bounds
from solver.verify.subspace import Subspace, subspace_of, varying_inputs

_FEW_INPUTS = 8
_MOST_INPUTS = 16
_FEW_UNITS = 24
_SHARE_FOR_FEW = 0.8
_SHARE_FOR_TRIAL = 0.1
_TRIAL_SECONDS = 5.0
_SHORT_TRIAL_SECONDS = 1.0

_MAX_BATCH = 256
_BATCH_ENTRIES = 3_000_000
_MAX_WAITING_ENTRIES = 15_000_000  # cells times units
_MAX_REFUSALS = 64
_FINEST_CUT = 2.0**-30  # of an input's whole width; finer than float32 can tell apart
_POSITIVE = float(np.finfo(np.float64).tiny)  # all that is known of the parts that were cut away


def time_allowed(bounds: Bounds, seconds_left: float) -> float:
    """Cells grow exponentially with the inputs that vary, as branches on ReLUs do with the unstable units.

    So this method gets only a trial unless the first are few and the second are not.
    """
    count = len(varying_inputs(bounds.inputs))
    if not 0 < count <= _MOST_INPUTS:
        return 0.0
    if sum(layer.unstable.sum() for layer in bounds.layers) <= _FEW_UNITS:
        return min(_SHARE_FOR_TRIAL * seconds_left, _SHORT_TRIAL_SECONDS)
    if count > _FEW_INPUTS:
        return min(_SHARE_FOR_TRIAL * seconds_left, _TRIAL_SECONDS)
    return _SHARE_FOR_FEW * seconds_left


@np.errstate(all="ignore")  # an overflow ends as an infinite bound
def split_inputs(
    network: Network,
    bounds: Bounds,
    members: Sequence[np.ndarray],
    *,
    budget: Budget,
    offer: Callable[[np.ndarray], bool],
    checkpoint: Callable[[], None],
    notes: CellNotes | None = None,
) -> np.ndarray:
    """[clauses]: lower bounds on the greatest of each clause's outputs, `members`, over one case's `bounds`.

    All are positive unless the search stopped early: because `offer` took a flat point, the `budget` was
    spent, or cutting further would not help. `checkpoint` is called often and may raise.

    With `notes`, cells are only ever halved. A certificate cannot say that a linear bound shaved one down.
    """
    space = subspace_of(network, bounds, checkpoint)
    search = _Search(space, descent.clause_table(members), offer, checkpoint, notes)
    while search.can_go_on() and not budget.spent:
        search.advance()
    lower = search.lower()
    if notes:
        notes.finish(space, is_useful=bool((lower > 0).any()))
    return lower


class _Search:
    """Depth first, to keep memory small, and the cells that came nearest to a witness first."""

    def __init__(
        self,
        space: Subspace,
        clauses: np.ndarray,
        offer: Callable[[np.ndarray], bool],
        checkpoint: Callable[[], None],
        notes: CellNotes | None,
    ) -> None:
        self.space, self.network, self.clauses = space, space.network, clauses
        self.ball, self.offer, self.checkpoint = space.bounds.ball, offer, checkpoint
        unproved = np.full((1, len(clauses)), -np.inf)
        self.waiting = [Cells(space.bounds.inputs, space.bounds.layers, unproved, np.zeros(1, np.intp))]
        self.notes, self.made = notes, 1
        self.units = sum(self.network.widths) + len(self.network.output)
        entries = self.units * (self.network.widths[0] + clauses.shape[1]) * len(clauses)
        self.batch = int(np.clip(_BATCH_ENTRIES // entries, 2, _MAX_BATCH))
        self.rng = np.random.default_rng(0)
        self.since_descent = self.refusals = 0
        self.stopped = False

    def can_go_on(self) -> bool:
        fits = sum(map(len, self.waiting)) * self.units <= _MAX_WAITING_ENTRIES
        return bool(self.waiting) and fits and not self.stopped and self.refusals < _MAX_REFUSALS

    def lower(self) -> np.ndarray:
        closed = np.full(len(self.clauses), _POSITIVE)
        return np.min([closed, *(cells.lower.min(axis=0) for cells in self.waiting)], axis=0)

    def advance(self) -> None:
        """Bound one batch, look in it for a witness, and cut what is left of it."""
        self.checkpoint()
        cells = self._take()
        relaxed = relax(self.network, cells, self.space.reach, self.ball, self.checkpoint)
        pairs = np.nonzero(~(cells.lower > 0))
        found = bound_clauses(self.network, relaxed, pairs[0], self.clauses[pairs[1]])
        cells = replace(cells, layers=relaxed.layers)
        if self.notes:
            found = replace(found, remaining=cells.inputs[pairs[0]])
            self.notes.bounded(cells, pairs, found)
        left, blame, nearness = _gather(cells, pairs, found, self._try(found.corners))
        still_open = np.flatnonzero(~(left.lower > 0).all(axis=1))
        if len(still_open):
            order = still_open[np.argsort(nearness[still_open])]
            left = left[order]
            self._cut(left, self._axes(cells.inputs[order], left.inputs, blame[order]))
            self._descend(len(cells))

    def _cut(self, cells: Cells, axes: np.ndarray) -> None:
        halves = cells.halved(axes, self.made)
        self.made += len(halves)
        if self.notes:
            self.notes.cut(cells, axes, halves)
        self._put(halves)

    def _take(self) -> Cells:
        parts = [self.waiting.pop()]
        while self.waiting and sum(map(len, parts)) < self.batch:
            parts.append(self.waiting.pop())
        cells = join(parts)
        if len(cells) > self.batch:
            self.waiting.append(cells[np.arange(self.batch, len(cells))])  # a slice would keep the rest alive
        return cells[: self.batch]

    def _axes(self, before: Box, clipped: Box, blame: np.ndarray) -> np.ndarray:
        """[N]: the input most to blame in each cell, allowing for how much clipping has already narrowed it."""
        breadth = before.radius / self.space.bounds.inputs.radius
        can_cut = (breadth > _FINEST_CUT) & (before.lower < before.centre) & (before.centre < before.upper)
        self.stopped |= not can_cut.any(axis=1).all()
        scores = (blame + UNDERFLOW * breadth) * clipped.radius / before.radius
        return np.where(can_cut, scores, -1).argmax(axis=1)

    def _put(self, cells: Cells) -> None:
        if self.ball is not None:
            shares = share_of(self.ball, cells.inputs)
            cells = replace(cells, inputs=shares.box)[~(shares.radii < 0)]
        if len(cells):
            self.waiting.append(cells)

    def _descend(self, cells_done: int) -> None:
        """A small, steady share of the work: depth first alone could reach a witness's corner of the set last."""
        self.since_descent += cells_done
        if self.since_descent >= self.batch and not self.stopped:
            self.since_descent = 0
            inputs = self.space.bounds.inputs
            self._try(descent.falsify(self.network, inputs, self.clauses, self.rng, self.checkpoint))

    def _try(self, points: np.ndarray) -> np.ndarray:
        """Offer the best of `points` [P, inputs] if they meet a clause. Returns their shortfalls [P]."""
        points = points if self.ball is None else self.ball.pull_in(points)
        shortfalls = descent.shortfalls(self.network, points, self.clauses).min(axis=1)
        for point in descent.promising(points, shortfalls):
            if self.offer(self.space.embed(point)):
                self.stopped = True
                break
            self.refusals += 1
        return shortfalls


def _gather(
    cells: Cells, pairs: tuple[np.ndarray, ...], found: ClauseBounds, shortfalls: np.ndarray
) -> tuple[Cells, np.ndarray, np.ndarray]:
    """From pairs of a cell and a clause back to cells, counting only the clauses that are still open.

    Returns the cells shrunk to what those clauses leave of them, the blame [N, inputs] and the least shortfall [N].
    """
    lower, is_cut_away = cells.lower.copy(), (found.remaining.lower > found.remaining.upper).any(axis=1)
    lower[pairs] = np.where(is_cut_away, _POSITIVE, np.maximum(lower[pairs], found.lower))
    is_open = ~(lower[pairs] > 0)

    def per_cell(combine: np.ufunc, values: np.ndarray, start: float) -> np.ndarray:
        result = np.full((len(cells), *values.shape[1:]), start)
        combine.at(result, pairs[0][is_open], values[is_open])
        return result

    hull = Box(
        per_cell(np.minimum, found.remaining.lower, np.inf),
        per_cell(np.maximum, found.remaining.upper, -np.inf),
    )
    blame, nearness = per_cell(np.add, found.blame, 0.0), per_cell(np.minimum, shortfalls, np.inf)
    return replace(cells, inputs=hull, lower=lower), blame, nearness
