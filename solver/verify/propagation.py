"""Bounds on every layer, first to last: intervals for all units, then linear bounds for the unstable ones."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from solver.verify.ball import Ball
from solver.verify.box import Box, enclose
from solver.verify.cones import Cone, cone_of
from solver.verify.network import Affine, Network
from solver.verify.relaxation import Relaxation
from solver.verify.substitution import Region, substitute

Relax = Callable[[Box], Relaxation]

_CACHE_ENTRIES = 150_000  # coefficients that stay in the processor's cache while they are worked on
_MEMORY_ENTRIES = 4_000_000
_MAX_GROUPS = 128
_CONE_FROM_ROWS = 200
_CONE_COST = 8_000_000  # cutting out one cone takes about as long as this many multiplications


@dataclass(frozen=True)
class Bounds:
    """For N cases: the flat inputs, and the range of each layer so far before its ReLU.

    If there is a `ball`, only the inputs that also lie in it count, and the ranges need hold only for those.
    """

    inputs: Box
    layers: tuple[Box, ...] = ()
    ball: Ball | None = None

    def __getitem__(self, cases: np.ndarray) -> "Bounds":
        ball = None if self.ball is None else self.ball[cases]
        return Bounds(self.inputs[cases], tuple(layer[cases] for layer in self.layers), ball)

    def before(self, depth: int) -> "Bounds":
        return replace(self, layers=self.layers[:depth])

    def then(self, ranges: Box) -> "Bounds":
        return replace(self, layers=(*self.layers, ranges))

    @property
    def reach(self) -> np.ndarray:
        tops = [self.inputs.magnitude, *(layer.upper for layer in self.layers)]
        return np.max([top.max(axis=1, initial=1.0) for top in tops], axis=0)

    @property
    def live(self) -> list[np.ndarray]:
        """For each source, the units that may be non-zero in some case."""
        inputs = np.ones(self.inputs.lower.shape[1], dtype=bool)
        return [inputs, *(layer.upper.max(axis=0, initial=0) != 0 for layer in self.layers)]

    def source(self, index: int) -> Box:
        return self.layers[index - 1].rectified() if index else self.inputs

    def region(self, relax: Relax) -> Region:
        return Region(self.inputs, [relax(layer) for layer in self.layers], self.reach, self.ball)


def propagate(
    network: Network, known: Bounds, relax: Relax, checkpoint: Callable[[], None] = lambda: None
) -> Bounds:
    """Bounds on all layers, no looser than those `known`. `checkpoint` is called often and may raise."""
    bounds = known.before(0)
    for depth, layer in enumerate(network.layers):
        ranges = interval(layer, bounds)
        if depth < len(known.layers):
            ranges = ranges.intersect(known.layers[depth])
        # Over a box, intervals are already exact for a layer that reads only the input.
        if any(layer.weights) or bounds.ball is not None:
            ranges = _tighten(network, bounds, ranges, relax, checkpoint)
        bounds = bounds.then(ranges)
    return bounds


def refine(
    network: Network, known: Bounds, relax: Relax, start: int, checkpoint: Callable[[], None] = lambda: None
) -> Bounds:
    """Narrow the layers from `start` on, where all are `known`."""
    bounds = known.before(start)
    for ranges in known.layers[start:]:
        bounds = bounds.then(_tighten(network, bounds, ranges, relax, checkpoint))
    return bounds


def interval(affine: Affine, bounds: Bounds) -> Box:
    """[N, units] by interval arithmetic."""
    centre, radius = affine.bias[None], affine.drift * bounds.reach[:, None]
    for index, product in affine.products.items():
        source = bounds.source(index)
        centre = centre + product.forward(source.centre)
        radius = radius + affine.absolute_products[index].forward(source.radius)
    return enclose(centre, radius)


def bound_rows(network: Network, bounds: Bounds, rows: np.ndarray, relax: Relax) -> np.ndarray:
    """[N, rows]: lower bounds on linear functions `rows` [N, rows, outputs] of the network's outputs."""
    cone = _cone(network, network.output, bounds, rows.shape[0] * rows.shape[1])
    region = cone.narrow(bounds.region(relax))
    lower = np.empty(rows.shape[:2])
    for cases, chosen in _blocks(cone.network, len(rows), rows.shape[1]):
        part = region[cases]
        lower[cases, chosen] = substitute(cone.network, part, rows[cases, chosen]).least(part)
    return lower


def _tighten(
    network: Network, bounds: Bounds, ranges: Box, relax: Relax, checkpoint: Callable[[], None]
) -> Box:
    """Narrow the unstable units of the layer that follows those in `bounds`."""
    depth, unstable = len(bounds.layers), ranges.unstable
    region, live = bounds.region(relax), bounds.live
    lower, upper = ranges.lower.copy(), ranges.upper.copy()
    for units in _groups(network, depth, unstable):
        cone = _cone(network, network.layers[depth].rows(units), bounds, int(unstable.sum()), live)
        found = _bound_units(cone.network, cone.narrow(region), unstable[:, units], checkpoint)
        narrowed = ranges[:, units].intersect(found)
        lower[:, units], upper[:, units] = narrowed.lower, narrowed.upper
    return Box(lower, upper)


def _cone(
    network: Network, target: Affine, bounds: Bounds, rows: int, live: Sequence[np.ndarray] | None = None
) -> Cone:
    """The part of the layers in `bounds` that `target` reads, or all of them if there are few `rows` to bound."""
    layers = network.layers[: len(bounds.layers)]
    if rows >= _CONE_FROM_ROWS:
        return cone_of(target, layers, live or bounds.live)
    whole = Network(network.input_shape, layers, target)
    return Cone(whole, [np.arange(width) for width in whole.widths])


def _groups(network: Network, depth: int, unstable: np.ndarray) -> Sequence[np.ndarray]:
    """The unstable units, split by receptive field if there is enough work to pay for the cones."""
    units = np.flatnonzero(unstable.any(axis=0))
    if not len(units):
        return []
    fields, rank = np.unique(network.fields[depth + 1][units], return_inverse=True)
    connections = sum(matrix.size for layer in network.layers[:depth] for matrix in layer.weights.values())
    affordable = int(unstable.sum()) * connections * 10 // _CONE_COST
    group = rank * min(len(fields), _MAX_GROUPS, max(affordable, 1)) // len(fields)
    return [units[group == index] for index in np.unique(group)]


def _bound_units(network: Network, region: Region, wanted: np.ndarray, checkpoint: Callable[[], None]) -> Box:
    """[N, outputs]: bounds on at least the `wanted` outputs; the others may be left infinite."""
    lower, upper = np.full(wanted.shape, -np.inf), np.full(wanted.shape, np.inf)
    counts = wanted.sum(axis=1)
    wanted_first = np.argsort(~wanted, axis=1, kind="stable")
    for cases, chosen in _blocks(network, len(wanted), counts.max()):
        checkpoint()
        units = wanted_first[cases, : counts[cases].max()][:, chosen]
        found = _both_sides(network, region[cases], (units[..., None] == np.arange(wanted.shape[1])) * 1.0)
        np.put_along_axis(lower[cases], units, found.lower, axis=1)
        np.put_along_axis(upper[cases], units, found.upper, axis=1)
    return Box(lower, upper)


def _both_sides(network: Network, region: Region, rows: np.ndarray) -> Box:
    found = substitute(network, region, rows)
    if all(relaxation.lower_slope is None for relaxation in region.relaxations):
        return found.over(region.inputs, region.ball)
    return Box(found.least(region), -substitute(network, region, -rows).least(region))


def _blocks(network: Network, cases: int, rows: int) -> Iterator[tuple[slice, slice]]:
    """Slices of cases and of rows whose coefficients fit the cache if they can, and memory in any event."""
    width = sum(network.widths) + len(network.output)
    row_step = max(_MEMORY_ENTRIES // width, 1)
    # A dense product needs a few hundred rows to run at full speed, which matters more than the cache.
    case_step = max(min(max(_CACHE_ENTRIES // width, 256), row_step) // max(rows, 1), 1)
    for case in range(0, cases, case_step):
        for row in range(0, rows, row_step):
            yield slice(case, case + case_step), slice(row, row + row_step)
