"""Writing down the numbers behind a proof, as the steps that `solver.certificates` follows.

The checker works out its own ranges. Given the verifier's slopes, they are no wider than the verifier's, so each
of its bounds is at least as good. Slopes chosen afresh from narrower ranges would not promise that.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np

from solver.certificate_format.container import MAX_BYTES
from solver.certificate_format.steps import (
    Branch,
    Compare,
    Leaves,
    Narrow,
    Proof,
    Rule,
    Slopes,
    Step,
    Tighten,
)
from solver.verify.box import Box
from solver.verify.branches import Branches, coarse, exact_shares, join, prove, usable_duals
from solver.verify.propagation import Bounds
from solver.verify.reduction import Reduced
from solver.verify.relaxation import parallel
from solver.verify.sketch import unit_ranges

RECIPE = Proof(
    parts=[
        [Narrow(rule="parallel"), Compare(rule="parallel"), Narrow(rule="adaptive"), Compare(rule="adaptive")]
    ]
)
"""Linear bounds with no numbers, so that all the cases that they close easily share one certificate."""
NONE = np.zeros(0, np.int32)

_MAX_PENDING_BYTES = 8_000_000
_STEP_BYTES = 2_000  # the share of the room that a step's text takes up


def slopes_of(ranges: Box, units: np.ndarray) -> Slopes:
    """For `ranges` [units]. A slope is exactly 0 or 1 only if the unit is stable."""
    chords = np.clip(np.nan_to_num(parallel(ranges).slope), 2.0**-53, 1 - 2.0**-53)
    return Slopes(units=units.astype(np.int32), upper=np.where(ranges.unstable, chords, ranges.lower >= 0))


def linear_pass(bounds: Bounds, rule: Rule) -> list[Step]:
    """The steps of a pass over one case that ended with `bounds`."""
    ranges = unit_ranges(bounds)
    slopes = slopes_of(ranges[ranges.unstable], np.flatnonzero(ranges.unstable))
    return [Narrow(rule=rule, slopes=slopes), Compare(rule=rule, slopes=slopes)]


def reduction(units: np.ndarray) -> Narrow:
    """Intervals in a reduced network amount to a flat line above and below each ReLU that it keeps."""
    return Narrow(rule="parallel", slopes=Slopes(units=units.astype(np.int32), upper=np.zeros(len(units))))


@dataclass
class Notebook:
    """The steps so far. A proof too long for a certificate goes on without one."""

    members: list[np.ndarray]  # each clause's outputs
    parts: list[list[Step]] = field(default_factory=lambda: [[]])
    room: int = MAX_BYTES // 2

    def add(self, *steps: Step) -> None:
        self.parts[0].extend(steps)

    def takes(self, size: int, steps: int = 1) -> bool:
        self.room -= size + steps * _STEP_BYTES
        return self.room >= 0

    def certificate(self) -> bytes | None:
        return Proof(parts=self.parts).to_bytes() if self.room >= 0 else None

    def add_roots(self, reduced: Reduced, closed: Branches) -> None:
        slopes = slopes_of(unit_ranges(reduced.bounds), reduced.units)
        for index, clause in enumerate(closed.clause.tolist()):
            leaves = [self.leaves(closed[[index]])]
            self.add(Branch(rival=clause, slopes=slopes, parents=NONE, splits=NONE, leaves=leaves))

    def tightening(self, reduced: Reduced) -> Callable[[Bounds, np.ndarray, np.ndarray], None]:
        """Takes the earlier layers' ranges, some units of the next layer, and the duals of their ends."""

        def note(earlier: Bounds, units: np.ndarray, duals: np.ndarray) -> None:
            ranges = unit_ranges(earlier)
            slopes, targets = (
                slopes_of(ranges, reduced.units[: len(ranges)]),
                reduced.units[len(ranges) + units],
            )
            if self.takes(duals.nbytes):
                self.add(Tighten(slopes=slopes, targets=targets.astype(np.int32), duals=duals))

        return note

    def leaves(self, closed: Branches) -> Leaves:
        """Of one clause."""
        shares = exact_shares(closed.shares)[:, self.members[closed.clause[0]]]
        return Leaves(nodes=closed.node.astype(np.int32), duals=usable_duals(closed), shares=shares)


class TreeNotes:
    """One clause's splits and closed branches. Duals are rounded wherever the branch stays closed."""

    def __init__(self, notebook: Notebook, reduced: Reduced, clause: int) -> None:
        self.notebook, self.reduced, self.clause = notebook, reduced, clause
        self.parents, self.splits = [NONE], [NONE]
        self.pending: list[Branches] = []
        self.leaves: list[Leaves] = []

    def split(self, branches: Branches) -> None:
        self.parents.append(branches.node.astype(np.int32))
        self.splits.append(branches.split.astype(np.int32))

    def close(self, closed: Branches) -> None:
        """Each was proved by the duals that it holds."""
        if closed.duals.dtype == np.float64:  # an LP's, which may need every digit
            self._keep(closed)
        elif len(closed) and self.notebook.room >= 0:
            self.pending.append(closed)
            if sum(part.duals.nbytes for part in self.pending) > _MAX_PENDING_BYTES:
                self._round_pending()

    def finish(self) -> None:
        """Once every branch is closed."""
        self._round_pending()
        slopes = slopes_of(unit_ranges(self.reduced.bounds), self.reduced.units)
        parents, splits = np.concatenate(self.parents), np.concatenate(self.splits)
        self.notebook.takes(parents.nbytes + splits.nbytes)
        self.notebook.add(
            Branch(rival=self.clause, slopes=slopes, parents=parents, splits=splits, leaves=self.leaves)
        )

    def _round_pending(self) -> None:
        if self.pending:
            exact, self.pending = join(self.pending), []
            rounded = replace(coarse(exact), lower=np.full(len(exact), -np.inf))
            holds = prove(self.reduced.network, self.reduced.bounds, rounded).lower > 0
            self._keep(rounded[holds])
            self._keep(exact[~holds])

    def _keep(self, closed: Branches) -> None:
        if len(closed):
            leaves = self.notebook.leaves(closed)
            if self.notebook.takes(leaves.nodes.nbytes + leaves.duals.nbytes + leaves.shares.nbytes):
                self.leaves.append(leaves)
