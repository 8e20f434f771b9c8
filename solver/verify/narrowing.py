"""Narrower ranges for the units of one case's reduced network, each side with slopes of its own.

`tighten` is alpha-CROWN (Xu et al. 2021) on every unit. `focus` also uses the fact that only the points which
meet a clause matter (Kotha et al. 2023).
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from solver.verify.ascent import climb
from solver.verify.box import Box
from solver.verify.branches import Branches, prove, roots
from solver.verify.network import Affine, Network, assemble
from solver.verify.products import dense
from solver.verify.propagation import Bounds
from solver.verify.reduction import Reduced
from solver.verify.sketch import Sketch, layer_slices, sketch_of, unit_ranges

_TIGHTENING_STEPS = 5
_FOCUSING_STEPS = 8
_FIRST_PULL = 0.1  # of a unit's width, for each unit by which the clause's bound falls short
_BLOCK_ENTRIES = 400_000


def tighten(reduced: Reduced, checkpoint: Callable[[], None]) -> Bounds:
    """Narrow each layer in turn. The ranges hold over the whole input set."""
    network, bounds = reduced.network, reduced.bounds
    for depth, layer in enumerate(network.layers):
        if any(layer.weights) and len(layer):
            prefix = Network(network.input_shape, network.layers[:depth], layer.rows(np.arange(0)))
            known = bounds.before(depth)
            sketch = sketch_of(prefix, known)
            for units in _blocks(prefix, np.arange(len(layer))):
                starts = roots(np.eye(2 * len(units)), known)
                found = _both_sides(
                    Reduced(prefix, known), sketch, layer.rows(units), starts, _TIGHTENING_STEPS, checkpoint
                )
                bounds = _narrowed(bounds, depth, units, found)
    return bounds


def focus(
    reduced: Reduced, root: Branches, wanted: np.ndarray, ceiling: float, checkpoint: Callable[[], None]
) -> Bounds:
    """Ranges that hold wherever all the outputs of one clause are at most `ceiling`.

    `root` is the clause's bounded branch, and `wanted` masks the units to narrow. If a range comes out empty,
    there is no such point.
    """
    outputs = np.flatnonzero(root.shares[0])
    guarded, bounds = _guarded(reduced.network, outputs, ceiling), reduced.bounds
    guard = Box(-np.ones((1, len(outputs))), np.zeros((1, len(outputs))))
    sketch = sketch_of(guarded, bounds.then(guard))
    for depth, among_all in enumerate(layer_slices(reduced.network)):
        for units in _blocks(guarded, np.flatnonzero(wanted[among_all])):
            known = bounds.then(guard)
            pulls = _FIRST_PULL * 2 * bounds.layers[depth].radius[0, units] / (ceiling - root.lower[0])
            starts = _pulled(known, root, np.tile(pulls, 2)[:, None] * root.shares[:, outputs])
            target = guarded.layers[depth].rows(units)
            found = _both_sides(
                Reduced(guarded, known), sketch.within(known), target, starts, _FOCUSING_STEPS, checkpoint
            )
            bounds = _narrowed(bounds, depth, units, found)
            if is_empty(bounds):
                return bounds
    return bounds


def is_empty(bounds: Bounds) -> bool:
    ranges = unit_ranges(bounds)
    return bool((ranges.lower > ranges.upper).any())


def _guarded(network: Network, outputs: np.ndarray, ceiling: float) -> Network:
    """The outputs, less the ceiling, become a last layer. Holding its units off then states the clause."""
    clause = network.output.rows(outputs)
    guard = replace(clause, bias=clause.bias - ceiling)
    return assemble(network.input_shape, [*network.layers, guard], clause.rows(np.arange(0)))


def _pulled(bounds: Bounds, root: Branches, pulls: np.ndarray) -> Branches:
    """Branches that start from the root's slopes, with multipliers `pulls` [B, R] on the guard."""
    starts = roots(np.eye(len(pulls)), bounds)
    shared = np.flatnonzero((starts.sides[0, : root.sides.size] == 0) & (root.sides[0] == 0))
    starts.duals[:, shared] = root.duals[0, shared]
    starts.duals[:, root.sides.size :] = pulls
    return starts


def _both_sides(
    reduced: Reduced,
    sketch: Sketch,
    target: Affine,
    starts: Branches,
    steps: int,
    checkpoint: Callable[[], None],
) -> Box:
    """[units]: the ranges of `target`, from a branch for each of its units and then one for each negated."""
    weights = {
        source: np.vstack([dense(matrix), -dense(matrix)]) for source, matrix in target.weights.items()
    }
    output = Affine(weights, np.r_[target.bias, -target.bias], np.tile(target.drift, 2))
    network = replace(reduced.network, output=output)
    climbed = climb(sketch.reading(network), starts, steps, checkpoint, enough=np.inf)
    lower, negated_upper = prove(network, reduced.bounds, climbed.branches).lower.reshape(2, -1)
    return Box(lower, -negated_upper)


def _narrowed(bounds: Bounds, depth: int, units: np.ndarray, found: Box) -> Bounds:
    lower, upper = bounds.layers[depth].lower.copy(), bounds.layers[depth].upper.copy()
    both = Box(lower[0, units], upper[0, units]).intersect(found)
    lower[0, units], upper[0, units] = both.lower, both.upper
    return replace(bounds, layers=(*bounds.layers[:depth], Box(lower, upper), *bounds.layers[depth + 1 :]))


def _blocks(network: Network, units: np.ndarray) -> Iterator[np.ndarray]:
    step = int(np.clip(_BLOCK_ENTRIES // (2 * sum(network.widths)), 8, 64))
    return (units[start : start + step] for start in range(0, len(units), step))
