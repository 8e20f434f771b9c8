"""One case's network with its stable units folded away."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from solver.verify.network import Affine, Network, assemble
from solver.verify.propagation import Bounds, interval
from solver.verify.relaxation import Relaxation, parallel
from solver.verify.substitution import Region, substitute

_NEGLIGIBLE_GAP = 1e-7  # a ReLU this close to linear becomes a line and an error, rather than a binary
_BLOCK_ENTRIES = 2_000_000
_MAX_ENTRIES = 10_000_000


class TooLarge(Exception):
    """So many units are unstable that the reduced network would not fit in memory."""


@dataclass(frozen=True)
class Reduced:
    """A small dense network over the same inputs, valid only inside `bounds`, which are for one case.

    Its outputs are the quantities to be proved positive.
    """

    network: Network
    bounds: Bounds
    units: np.ndarray  # for each of its units, the number among all those of the network that it came from


def reduce(network: Network, bounds: Bounds, rows: np.ndarray, checkpoint: Callable[[], None]) -> Reduced:
    """Keep only the unstable ReLUs. The new outputs are `rows` [rows, K] times the old ones."""
    relaxations = [parallel(layer) for layer in bounds.layers]
    unstable = _kept_units(bounds)
    kept = [np.arange(network.widths[0]), *(np.flatnonzero(mask) for mask in unstable)]
    if not fits(bounds, len(rows)):
        raise TooLarge
    # A slope of 0 stops the substitution at a kept ReLU, and leaves its coefficient to be read off.
    stops = [
        Relaxation(np.where(mask, 0, relaxation.slope), np.where(mask, 0, relaxation.gap))
        for relaxation, mask in zip(relaxations, unstable, strict=True)
    ]
    region, layers = Region(bounds.inputs, stops, bounds.reach), []
    for depth, layer in enumerate(network.layers):
        units = kept[depth + 1]
        prefix = Network(network.input_shape, network.layers[:depth], layer.rows(units))
        layers.append(_fold(prefix, region, np.eye(len(units)), kept, checkpoint))
    reduced = assemble((len(kept[0]),), layers, _fold(network, region, rows, kept, checkpoint))
    return Reduced(reduced, inherit(reduced, bounds, kept), numbers(network, kept))


def fits(bounds: Bounds, outputs: int) -> bool:
    units = sum(int(mask.sum()) for mask in _kept_units(bounds))
    return (units + outputs) * (units + bounds.inputs.lower.size) <= _MAX_ENTRIES


def _kept_units(bounds: Bounds) -> list[np.ndarray]:
    return [~(parallel(layer).gap <= _NEGLIGIBLE_GAP) for layer in bounds.layers]


def _fold(
    network: Network,
    region: Region,
    rows: np.ndarray,
    kept: Sequence[np.ndarray],
    checkpoint: Callable[[], None],
) -> Affine:
    """`rows` times the network's outputs, as an affine map of the kept units."""
    weights = {source: np.zeros((len(rows), len(kept[source]))) for source in range(len(network.widths))}
    bias, error = np.zeros(len(rows)), np.zeros(len(rows))
    step = max(_BLOCK_ENTRIES // sum(network.widths), 1)
    for start in range(0, len(rows), step):
        checkpoint()
        block = slice(start, start + step)
        found = substitute(network, region, rows[None, block])
        bias[block], error[block] = found.centre[0], found.radius[0]
        for source, coefficients in found.coefficients.items():
            weights[source][block] = coefficients[0][:, kept[source]]
    return Affine({source: matrix for source, matrix in weights.items() if matrix.any()}, bias, error)


def numbers(network: Network, kept: Sequence[np.ndarray]) -> np.ndarray:
    """The kept units of each layer, numbered among all the network's."""
    parts = (layer.start + units for layer, units in zip(network.layer_slices, kept[1:], strict=True))
    return np.concatenate([np.zeros(0, np.intp), *parts])


def inherit(reduced: Network, whole: Bounds, kept: Sequence[np.ndarray]) -> Bounds:
    """The allowance for rounding assumes ranges that are no wider than interval arithmetic gives."""
    bounds = whole.before(0)
    for layer, ranges, units in zip(reduced.layers, whole.layers, kept[1:], strict=True):
        bounds = bounds.then(ranges[:, units].intersect(interval(layer, bounds)))
    return bounds
