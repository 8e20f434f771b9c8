"""Parts of one case's input set, each with the numbers from which its bound follows.

These numbers are all that a proof by branching consists of. `prove` trusts nothing about how they were found.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from solver.verify.network import Network
from solver.verify.propagation import Bounds
from solver.verify.relaxation import Relaxation, parallel
from solver.verify.sketch import unit_ranges
from solver.verify.substitution import substitute

_SHARE_GRID = 2.0**40  # sums of multiples of its inverse are exact
_SLOPE_GRID = 64


@dataclass(frozen=True)
class Branches:
    """B branches. Each bounds from below the greatest of some outputs, where its splits hold."""

    clause: np.ndarray  # [B]
    sides: np.ndarray  # [B, units], int8: 1 where a unit's input is held to >= 0, -1 to <= 0, and 0 if free
    duals: np.ndarray  # [B, units], float32 or float64: a free unit's lower slope, or a split's multiplier
    shares: np.ndarray  # [B, outputs]: weights that sum to 1, and are 0 outside the clause
    lower: np.ndarray  # [B]: proved
    split: np.ndarray  # [B]: the unit to split next
    node: np.ndarray  # [B]: its number in its clause's tree, as a certificate counts them

    def __len__(self) -> int:
        return len(self.clause)

    def __getitem__(self, chosen: Any) -> "Branches":
        return Branches(*(getattr(self, field.name)[chosen] for field in fields(self)))

    def children(self, made: int) -> "Branches":
        """[2 B]: all the branches with their `split` unit on, then all with it off. `made` nodes came before."""
        both = self[np.tile(np.arange(len(self)), 2)]
        both.sides[np.arange(len(both)), both.split] = np.repeat([1, -1], len(self))
        both.duals[np.arange(len(both)), both.split] = 0
        return replace(both, node=made + np.arange(len(both)).reshape(-1, 2).T.ravel())


def roots(members: np.ndarray, bounds: Bounds) -> Branches:
    """A whole branch for each row of the mask `members` [clauses, outputs].

    A unit whose range settles its sign counts as split, so that it has a multiplier.
    """
    count, ranges = len(members), unit_ranges(bounds)
    free = ranges.unstable
    sides = np.where(free, 0, np.where(ranges.lower >= 0, 1, -1))
    return Branches(
        clause=np.arange(count),
        sides=np.tile(sides.astype(np.int8), (count, 1)),
        duals=np.tile((free * parallel(ranges).slope).astype(np.float32), (count, 1)),
        shares=(members / members.sum(axis=1, keepdims=True)).astype(np.float32),
        lower=np.full(count, -np.inf),
        split=np.zeros(count, np.intp),
        node=np.zeros(count, np.intp),
    )


def join(parts: Sequence[Branches]) -> Branches:
    return Branches(
        *(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Branches))
    )


def usable_duals(branches: Branches) -> np.ndarray:
    """Slopes in 0..1 and multipliers of at least 0, in the type that they had."""
    duals = np.fmax(branches.duals, 0)
    return np.where(branches.sides == 0, np.minimum(duals, 1), duals)


def coarse(branches: Branches) -> Branches:
    """With duals that take little room in a certificate."""
    duals = np.minimum(usable_duals(branches), np.finfo(np.float16).max)
    duals = np.where(branches.sides == 0, np.rint(duals * _SLOPE_GRID) / _SLOPE_GRID, duals)
    return replace(branches, duals=duals.astype(np.float16))


def prove(network: Network, bounds: Bounds, branches: Branches) -> Branches:
    """The branches, each with the better of the bound that it had and the one that its duals give."""
    region = bounds.region(parallel)
    duals = usable_duals(branches).astype(np.float64)
    relaxations = [
        _relax(chord, branches.sides[:, layer], duals[:, layer])
        for chord, layer in zip(region.relaxations, network.layer_slices, strict=True)
    ]
    region = replace(region, relaxations=relaxations)
    lower = substitute(network, region, exact_shares(branches.shares)[:, None]).least(region)[:, 0]
    return replace(branches, lower=np.maximum(branches.lower, lower))


def _relax(chord: Relaxation, sides: np.ndarray, duals: np.ndarray) -> Relaxation:
    """A split ReLU is exactly linear. Each branch stands as a case of its own."""
    free, on = sides == 0, sides > 0
    lower_slope = free * duals + on
    multipliers = (sides * duals)[:, None] if sides.any() else None
    return Relaxation(free * chord.slope + on, free * chord.gap, lower_slope[:, None], multipliers)


def exact_shares(shares: np.ndarray) -> np.ndarray:
    """A mean is no more than the greatest term only if its weights are at least 0 and sum to exactly 1."""
    shares = np.maximum(shares.astype(np.float64), 0)
    ticks = np.floor(shares / shares.sum(axis=1, keepdims=True) * _SHARE_GRID)
    ticks[np.arange(len(ticks)), ticks.argmax(axis=1)] += _SHARE_GRID - ticks.sum(axis=1)
    return ticks / _SHARE_GRID
