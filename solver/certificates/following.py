"""Following a proof's steps. Each narrows the ranges or rules out rivals, by the checker's own bounds."""

from dataclasses import dataclass, replace

import numpy as np

from solver.certificate_format.container import Malformed
from solver.certificate_format.steps import Branch, Compare, Cut, Narrow, Proof, Slopes, Tighten
from solver.certificates import bounds
from solver.certificates.bounds import Lines, Ranges
from solver.certificates.claim import Claim
from solver.certificates.regions import Box


@dataclass(frozen=True)
class Known:
    """What has been established in one region."""

    region: Box
    ranges: Ranges
    rivals: frozenset[int]  # not yet ruled out


def open_rivals(claim: Claim, region: Box, proof: Proof) -> frozenset[int]:
    """The rivals that the proof leaves standing somewhere in the region."""
    return _follow(claim, Known(region, bounds.unknown(claim.network), frozenset(claim.rivals)), proof, 0)


def _follow(claim: Claim, known: Known, proof: Proof, part: int) -> frozenset[int]:
    if known.region.is_empty:
        return frozenset()
    for step in proof.parts[part]:
        match step:
            case _ if not known.rivals:
                break
            case Narrow():
                known = replace(known, ranges=_narrow(claim, known, step))
            case Tighten():
                known = replace(known, ranges=_tighten(claim, known, step))
            case Compare():
                known = replace(known, rivals=known.rivals - _compare(claim, known, step))
            case Branch():
                known = replace(known, rivals=known.rivals - _branch(claim, known, step))
            case Cut():
                _require(step.input < claim.network.inputs, "it cuts an input that does not exist")
                below, above = (
                    replace(known, region=half) for half in known.region.halves(step.input, step.at)
                )
                left = _follow(claim, below, proof, step.below) | _follow(claim, above, proof, step.above)
                known = replace(known, rivals=left)
    return known.rivals


def _narrow(claim: Claim, known: Known, step: Narrow) -> Ranges:
    def lines_for(ranges: Ranges) -> Lines:
        return _lines(ranges, step.slopes, step.rule == "adaptive")

    return bounds.narrow(claim.network, known.region, known.ranges, lines_for)


def _tighten(claim: Claim, known: Known, step: Tighten) -> Ranges:
    first, last = step.targets.min(initial=claim.network.units), step.targets.max(initial=0)
    layers = [
        layer for layer in claim.network.layers if layer.units.start <= first <= last < layer.units.stop
    ]
    _require(len(layers) == 1, "it tightens units that are not of one layer")
    _require(step.duals.shape == (2 * len(step.targets), len(step.slopes.units)), "some slopes are missing")
    ranges, units = known.ranges, step.targets - layers[0].units.start
    for block in bounds.blocks(claim.network, len(units)):
        duals = np.vstack([ends[block] for ends in np.split(step.duals, 2)])
        lines = _own_lines(ranges, step.slopes, duals, np.zeros(duals.shape))
        ranges = bounds.narrow_units(claim.network, known.region, ranges, layers[0], units[block], lines)
    return ranges


def _compare(claim: Claim, known: Known, step: Compare) -> set[int]:
    lines, count = _lines(known.ranges, step.slopes, step.rule == "adaptive"), len(claim.others)
    rivals, others = np.repeat(sorted(known.rivals), count), np.tile(np.arange(count), len(known.rivals))
    beaten: set[int] = set()
    for block in bounds.blocks(claim.network, len(rivals)):
        shares = (others[block, None] == np.arange(count)) * 1.0
        beaten.update(
            rivals[block][claim.rules_out(rivals[block], shares, known.region, known.ranges, lines)]
        )
    return beaten


def _branch(claim: Claim, known: Known, step: Branch) -> set[int]:
    _require(step.rival < len(claim.rivals), "it names a rival that this case does not have")
    _require_cover(step)
    rival = claim.rivals[step.rival]
    for leaves in step.leaves:
        _require(leaves.duals.shape == (len(leaves.nodes), len(step.slopes.units)), "some slopes are missing")
        _require(
            leaves.shares.shape == (len(leaves.nodes), len(claim.others)), "its shares do not fit the classes"
        )
        for block in bounds.blocks(claim.network, len(leaves.nodes)):
            lines = _own_lines(
                known.ranges, step.slopes, leaves.duals[block], _sides(step, leaves.nodes[block])
            )
            shares = leaves.shares[block].astype(np.float64)
            if not claim.rules_out(
                np.full(len(shares), rival), shares, known.region, known.ranges, lines
            ).all():
                return set()
    return {rival}


def _require_cover(step: Branch) -> None:
    """Each split's halves cover its parent, so the nodes that are never split cover node 0."""
    count = len(step.parents)
    _require(
        len(step.splits) == count and (step.splits < len(step.slopes.units)).all(), "a split has no unit"
    )
    _require((step.parents <= 2 * np.arange(count)).all(), "a node is split before it is made")
    nodes = np.sort(np.concatenate([step.parents, *(leaves.nodes for leaves in step.leaves)]))
    _require(np.array_equal(nodes, np.arange(2 * count + 1)), "its branches do not cover the whole set")


def _sides(step: Branch, nodes: np.ndarray) -> np.ndarray:
    """[nodes, slopes.units]: the splits on the way from each node up to the whole."""
    sides, nodes = np.zeros((len(nodes), len(step.slopes.units))), nodes.astype(np.intp)
    while len(rows := np.flatnonzero(nodes)):
        split, is_second = np.divmod(nodes[rows] - 1, 2)
        sides[rows, step.splits[split]], nodes[rows] = 1 - 2 * is_second, step.parents[split]
    return sides


def _lines(ranges: Ranges, advice: Slopes | None, adaptive: bool = False) -> Lines:
    slopes, named = bounds.chords(ranges), np.zeros(len(ranges.lower), dtype=bool)
    if advice is not None:
        _require((advice.units < len(named)).all(), "it names a unit that the network does not have")
        slopes[advice.units], named[advice.units] = advice.upper, True
    return bounds.plain_lines(slopes, adaptive, named)


def _own_lines(ranges: Ranges, advice: Slopes, duals: np.ndarray, sides: np.ndarray) -> Lines:
    """Lines that differ from row to row. `duals` and `sides` are [rows, the advice's units]."""
    shared = _lines(ranges, advice)
    signs = np.where(sides != 0, sides, (advice.upper == 1) * 1.0 - (advice.upper == 0))
    _require((duals[signs == 0] <= 1).all(), "a slope is above 1")

    def spread(default: np.ndarray, own: np.ndarray) -> np.ndarray:
        whole = np.repeat(default, len(own), axis=1)
        whole[advice.units] = own.T
        return whole

    lower, upper = (np.where(signs == 0, slope, signs > 0) for slope in (duals, advice.upper))
    return Lines(
        shared.named,
        spread(shared.lower, lower),
        spread(shared.upper, upper),
        spread(shared.multipliers, signs * duals),
        spread(shared.sides, sides),
    )


def _require(holds: bool | np.bool_, otherwise: str) -> None:
    if not holds:
        raise Malformed(otherwise)
