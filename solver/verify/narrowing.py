"""Narrower ranges for the units of one case's reduced network, each side with slopes of its own.

This is alpha-CROWN (Xu et al. 2021), a layer at a time.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from solver.verify.ascent import climb
from solver.verify.box import Box
from solver.verify.branches import coarse, prove, roots
from solver.verify.network import Affine, Network
from solver.verify.products import dense
from solver.verify.propagation import Bounds
from solver.verify.reduction import Reduced
from solver.verify.sketch import sketch_of

_STEPS = 5
_BLOCK_UNITS = 64

Note = Callable[[Bounds, np.ndarray, np.ndarray], None]  # see `Notebook.tightening`


def tighten(reduced: Reduced, checkpoint: Callable[[], None], note: Note | None = None) -> Bounds:
    network, bounds = reduced.network, reduced.bounds.before(0)
    for depth, (layer, ranges) in enumerate(zip(network.layers, reduced.bounds.layers, strict=True)):
        if any(layer.weights) and len(layer):
            prefix = Network(network.input_shape, network.layers[:depth], layer)
            ranges = ranges.intersect(_output_ranges(prefix, bounds, checkpoint, note))
        bounds = bounds.then(ranges)
    return bounds


def _output_ranges(
    network: Network, bounds: Bounds, checkpoint: Callable[[], None], note: Note | None
) -> Box:
    """[1, outputs]. Each side of each output is bounded as a branch with no splits."""
    sketch, count = sketch_of(network, bounds), len(network.output)
    sides = np.empty((2, count))
    for units in np.split(np.arange(count), range(_BLOCK_UNITS, count, _BLOCK_UNITS)):
        part = replace(network, output=_with_negations(network.output.rows(units)))
        climbed = climb(
            sketch.reading(part), roots(np.eye(2 * len(units)), bounds), _STEPS, checkpoint, enough=np.inf
        )
        ends = coarse(climbed.branches)
        sides[:, units] = prove(part, bounds, ends).lower.reshape(2, -1)
        if note:
            note(bounds, units, ends.duals)
    return Box(sides[:1], -sides[1:])


def _with_negations(affine: Affine) -> Affine:
    weights = {
        source: np.vstack([dense(matrix), -dense(matrix)]) for source, matrix in affine.weights.items()
    }
    return Affine(weights, np.r_[affine.bias, -affine.bias], np.tile(affine.drift, 2))
