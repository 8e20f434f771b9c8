"""The cheap first pass: parallel relaxations (Wong and Kolter 2018), with most of the arithmetic in float32.

Every value is a centre, worked out in float64, plus a deviation. A ReLU's deviation is its slope times its
input's, plus a noise that is free within a known size. Only the coefficients that carry deviations are in
float32, so their rounding is in proportion to the deviations, not to the values. It is added to the noises.

Arrays are [units, N] here, since a convolution gathers units.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from solver.verify.box import Box, enclose
from solver.verify.footprints import spread_forwards
from solver.verify.network import Affine, Network
from solver.verify.products import Part, Product
from solver.verify.propagation import Bounds
from solver.verify.relaxation import parallel

_ROUNDOFF = 2.0**-24
# Underflow loses at most 2**-126 in each operation, and a coefficient takes fewer than 2**60 of them.
_UNDERFLOW = 2.0**-60
_MAX_UNITS = 100_000  # keeps the bound on float32's relative error far below 1
_BLOCK_ENTRIES = 1_000_000


@dataclass(frozen=True)
class _Source:
    """The inputs or a layer's ReLUs, less those that are 0 in every case."""

    live: np.ndarray  # a mask over all the units
    centre: np.ndarray
    radius: np.ndarray  # bounds the deviation
    noise: np.ndarray  # float32, like the two below
    slope: np.ndarray
    feeds: Mapping[int, Part]  # the weights into these units, from each source


@dataclass(frozen=True)
class _Units:
    """An affine map of the sources."""

    centre: np.ndarray
    radius: np.ndarray  # by interval arithmetic
    error: np.ndarray  # all rounding at this map, as a noise
    reach: np.ndarray  # [N]: at least 1 and every magnitude so far


def can_screen(network: Network, known: Bounds) -> bool:
    """Convolutions past the second layer are better served by cones."""
    first = 1 if network.footprints is None else 2
    later = [matrix for layer in network.layers[first:] for matrix in layer.weights.values()]
    is_dense = not any(map(sparse.issparse, later)) and sum(network.widths) <= _MAX_UNITS
    return is_dense and known.ball is None and not known.layers


def screen(
    network: Network, inputs: Box, rows: np.ndarray, checkpoint: Callable[[], None] = lambda: None
) -> tuple[Bounds, np.ndarray]:
    """The ranges of all layers, and lower bounds [N, rows] on `rows` [N, rows, outputs] times the outputs."""
    sources, reach = [_inputs(inputs)], inputs.magnitude.max(axis=1, initial=1.0)
    bounds = Bounds(inputs)
    for layer in network.layers:
        units = _apply(network, layer, sources, reach)
        ranges = enclose(units.centre, radius := _narrowed(network, units, sources, checkpoint))
        sources.append(_rectified(layer, units, radius, ranges, sources))
        bounds, reach = bounds.then(Box(ranges.lower.T, ranges.upper.T)), units.reach
    outputs = _apply(network, network.output, sources, reach)
    spread = _spread_backwards(network, network.output, rows.T, sources, checkpoint).T
    radius = spread + np.vecdot(np.abs(rows), outputs.error.T[:, None]) + _UNDERFLOW * outputs.reach[:, None]
    return bounds, enclose(np.vecdot(rows, outputs.centre.T[:, None]), radius).lower


def _inputs(inputs: Box) -> _Source:
    centre, radius = np.ascontiguousarray(inputs.centre.T), np.ascontiguousarray(inputs.radius.T)
    noise = (radius + _UNDERFLOW).astype(np.float32)
    return _Source(np.ones(len(centre), dtype=bool), centre, radius, noise, np.ones_like(noise), {})


def _apply(network: Network, affine: Affine, sources: Sequence[_Source], reach: np.ndarray) -> _Units:
    """A float32 coefficient c that passes through a unit errs by a small share of |c| times the unit's radius."""
    centre = affine.bias[:, None] + _times(
        affine.products, sources, [source.centre for source in sources], len(affine)
    )
    radius = _times(affine.absolute_products, sources, [source.radius for source in sources], len(affine))
    drift = affine.drift[:, None] * reach
    reach = np.maximum(reach, (np.abs(centre) + radius).max(axis=0, initial=0))
    error = _share(affine.longest_column + len(network.layers)) * radius
    error += drift + _UNDERFLOW * reach
    return _Units(centre, radius + error, error, reach)


def _share(terms: int) -> float:
    """Twice the relative error of a float32 sum of `terms` products, whose factors were themselves rounded."""
    return 2 * (terms + 8) * _ROUNDOFF


def _times(
    products: Mapping[int, Product], sources: Sequence[_Source], values: Sequence[np.ndarray], width: int
) -> np.ndarray:
    terms = [
        product.among(None, sources[index].live).forward(values[index].T).T
        for index, product in products.items()
    ]
    return sum(terms[1:], terms[0]) if terms else np.zeros((width, values[0].shape[1]))


def _narrowed(
    network: Network, units: _Units, sources: Sequence[_Source], checkpoint: Callable[[], None]
) -> np.ndarray:
    """The next layer's radii, with the deviations traced back to their noises so that they can cancel."""
    layer = network.layers[len(sources) - 1]
    if not any(layer.weights):
        return units.radius
    if len(sources) == 2 and network.footprints is not None:
        checkpoint()
        return np.fmin(units.radius, _spread_forwards(network, sources) + units.error)
    unstable, radius = ~(np.abs(units.centre) >= units.radius), units.radius.copy()
    chosen = np.flatnonzero(unstable.any(axis=1))
    rows = np.broadcast_to(
        np.eye(len(chosen), dtype=np.float32)[..., None], (len(chosen), *radius[chosen].shape)
    )
    spread = _spread_backwards(network, layer.rows(chosen), rows, sources, checkpoint)
    # A case's ranges must not depend on which other cases share its batch.
    radius[chosen] = np.fmin(radius[chosen], np.where(unstable[chosen], spread + units.error[chosen], np.inf))
    return radius


def _rectified(
    layer: Affine, units: _Units, radius: np.ndarray, ranges: Box, sources: Sequence[_Source]
) -> _Source:
    live: np.ndarray = np.any(~(ranges.upper <= 0), axis=1)
    lines = parallel(ranges[live])
    half_gap = lines.gap / 2
    noise = half_gap + lines.slope * units.error[live] + _UNDERFLOW * units.reach
    feeds = {
        index: product.among(live, sources[index].live, np.float32)
        for index, product in layer.products.items()
    }
    return _Source(
        live,
        lines.slope * units.centre[live] + half_gap,
        lines.slope * radius[live] + half_gap,
        noise.astype(np.float32),
        lines.slope.astype(np.float32),
        feeds,
    )


def _spread_forwards(network: Network, sources: Sequence[_Source]) -> np.ndarray:
    """[second layer's units, N]: the most that all the noises together can move each."""
    (inputs, first), layer = sources, network.layers[1]
    from_inputs = spread_forwards(network.footprints or [], inputs.noise, first.live, first.slope, len(layer))
    from_first = layer.absolute_products[1].among(None, first.live, np.float32).forward(first.noise.T).T
    return (from_inputs + from_first).astype(np.float64) * (1 + _share(sum(network.widths)))


def _spread_backwards(
    network: Network,
    affine: Affine,
    rows: np.ndarray,
    sources: Sequence[_Source],
    checkpoint: Callable[[], None],
) -> np.ndarray:
    """[rows, N]: the most that all the noises together can move `rows` [units, rows, N] times the map."""
    feeds = {
        index: product.among(None, sources[index].live, np.float32)
        for index, product in affine.products.items()
    }
    spread = np.zeros(rows.shape[1:])
    step = max(
        _BLOCK_ENTRIES // (len(rows) * rows.shape[2] + sum(source.noise.size for source in sources)), 1
    )
    for start in range(0, len(spread), step):
        checkpoint()
        block = slice(start, start + step)
        spread[block] = _trace(rows[:, block].astype(np.float32, order="C"), feeds, sources)
    return spread * (1 + _share(sum(network.widths)))


def _trace(rows: np.ndarray, feeds: Mapping[int, Part], sources: Sequence[_Source]) -> np.ndarray:
    coefficients: dict[int, np.ndarray] = {}
    spread = np.zeros(rows.shape[1:])
    _pass_back(rows, feeds, coefficients)
    for index, source in reversed(list(enumerate(sources))):
        if (on_source := coefficients.pop(index, None)) is not None:
            if source.feeds:
                _pass_back(on_source * source.slope[:, None], source.feeds, coefficients)
            spread += np.einsum("urn,un->rn", np.abs(on_source, out=on_source), source.noise)
    return spread


def _pass_back(on_units: np.ndarray, feeds: Mapping[int, Part], coefficients: dict[int, np.ndarray]) -> None:
    units, rows, cases = on_units.shape
    for index, product in feeds.items():
        flat = product.backward(on_units.reshape(units, rows * cases).T).T
        passed = flat.reshape(len(flat), rows, cases)
        coefficients[index] = coefficients[index] + passed if index in coefficients else passed
