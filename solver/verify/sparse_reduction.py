"""Folding stable units away with sparse matrices, for a case that has too many unstable ones for dense ones.

A shallow convolutional network can have thousands, each reading a few inputs, and HiGHS copes well with that.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from solver.verify import folding
from solver.verify.box import Box
from solver.verify.network import Affine, Network, assemble
from solver.verify.propagation import Bounds
from solver.verify.reduction import Reduced, TooLarge, inherit, numbers

_MAX_CONNECTIONS = 1_000_000  # beyond this, HiGHS would not get past the root in any likely time limit


def reduce_sparsely(network: Network, bounds: Bounds, checkpoint: Callable[[], None]) -> Reduced:
    """Keep only the unstable ReLUs of one case. Raises `TooLarge` if the result is not sparse enough."""
    kept = [np.arange(network.widths[0]), *(np.flatnonzero(ranges.unstable[0]) for ranges in bounds.layers)]
    sources, layers, reach = [folding.source(0, network.widths[0])], [], bounds.reach.item()
    for index, (layer, ranges) in enumerate(zip(network.layers, bounds.layers, strict=True), 1):
        checkpoint()
        live = np.flatnonzero(~(ranges.upper[0] <= 0))
        units = _compose(layer.rows(live), sources, reach)
        layers.append(units.rows(np.searchsorted(live, kept[index])))
        sources.append(_rectified(units, ranges[0], live, index))
    if sum(matrix.nnz for layer in layers for matrix in layer.weights.values()) > _MAX_CONNECTIONS:
        raise TooLarge
    reduced = assemble((network.widths[0],), layers, _compose(network.output, sources, reach))
    return Reduced(reduced, inherit(reduced, bounds, kept), numbers(network, kept))


def _compose(affine: Affine, sources: Sequence[Affine], reach: float) -> Affine:
    """`affine` with each source written out. Its drift was charged against a `reach` that the result may lack."""
    own = replace(affine, weights={}, drift=affine.drift * reach)
    try:
        parts = [folding.transform(matrix, sources[source]) for source, matrix in affine.weights.items()]
    except NotImplementedError as error:
        raise TooLarge from error
    return reduce(folding.add, parts, own)


def _rectified(units: Affine, ranges: Box, live: np.ndarray, index: int) -> Affine:
    """The ReLUs of a whole layer, from its `live` units: each is its own input, a unit of source `index`, or 0."""
    unstable = np.flatnonzero(ranges.unstable)
    choices = folding.stack([units, folding.source(index, len(unstable)), folding.constant(np.zeros(1))])
    chosen = np.full(len(ranges), len(choices) - 1)
    chosen[live] = np.arange(len(live))
    chosen[unstable] = len(live) + np.arange(len(unstable))
    return choices.rows(chosen)
