"""Writing down a proof by branching on inputs. Each cell is a part of the certificate."""

from dataclasses import dataclass

import numpy as np

from solver.certificate_format.steps import Branch, Cut, Leaves, Narrow, Step
from solver.verify.advice import NONE, Notebook, reduction, slopes_of
from solver.verify.box import Box
from solver.verify.cell_bounds import ClauseBounds
from solver.verify.cells import Cells
from solver.verify.subspace import Subspace

_WHOLE = np.zeros(1, np.int32)


@dataclass(frozen=True)
class _Batch:
    parts: np.ndarray  # [N]
    ranges: Box  # [N, units]
    cells: np.ndarray  # [closed pairs], like the three below
    clauses: np.ndarray
    slopes: np.ndarray
    mixtures: np.ndarray


class CellNotes:
    """Arrays are set aside as they come, and become steps only if they prove something."""

    def __init__(self, notebook: Notebook, clauses: np.ndarray) -> None:
        """`clauses` are those that the search works on, by their places in the goal."""
        self.notebook, self.clauses, self.room = notebook, clauses, notebook.room
        self.batches: list[_Batch] = []
        self.cuts: list[tuple[np.ndarray, ...]] = []

    def bounded(self, cells: Cells, pairs: tuple[np.ndarray, ...], found: ClauseBounds) -> None:
        """`cells` have their new ranges, and `found` is for the `pairs` of a cell and a clause."""
        closed, nothing = found.lower > 0, np.zeros((len(cells), 0))
        lower = np.hstack([nothing, *(layer.lower for layer in cells.layers)])
        ranges = Box(lower, np.hstack([nothing, *(layer.upper for layer in cells.layers)]))
        proofs = (each[closed] for each in (*pairs, found.slopes, found.mixture))
        batch = _Batch(cells.part, ranges, *proofs)
        if self.notebook.takes(2 * (lower.nbytes + batch.slopes.nbytes), len(cells) + len(batch.cells)):
            self.batches.append(batch)

    def cut(self, cells: Cells, axes: np.ndarray, halves: Cells) -> None:
        places = cells.inputs.centre[np.arange(len(cells)), axes]
        self.cuts.append((cells.part, axes, places, halves.part[::2], halves.part[1::2]))

    def finish(self, space: Subspace, is_useful: bool) -> None:
        if not is_useful:
            self.notebook.room = self.room
        elif self.notebook.room >= 0:
            parts = self.notebook.parts
            parts.extend([] for cut in self.cuts for _ in range(2 * len(cut[0])))
            self.notebook.add(reduction(space.units))
            for batch in self.batches:
                for cell, part in enumerate(batch.parts):
                    parts[part].extend(self._steps(batch, cell, space.units))
            for cut in self.cuts:
                for part, axis, at, below, above in zip(*(each.tolist() for each in cut), strict=True):
                    parts[part].append(Cut(input=int(space.varying[axis]), at=at, below=below, above=above))

    def _steps(self, batch: _Batch, cell: int, units: np.ndarray) -> list[Step]:
        unstable = batch.ranges[cell].unstable
        slopes = slopes_of(batch.ranges[cell][unstable], units[unstable])
        steps: list[Step] = [Narrow(rule="adaptive", slopes=slopes)]
        for pair in np.flatnonzero(batch.cells == cell):
            leaf = Leaves(
                nodes=_WHOLE, duals=batch.slopes[pair, unstable][None], shares=batch.mixtures[[pair]]
            )
            rival = int(self.clauses[batch.clauses[pair]])
            steps.append(Branch(rival=rival, slopes=slopes, parents=NONE, splits=NONE, leaves=[leaf]))
        return steps
