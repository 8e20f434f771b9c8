"""Linear bounds on a batch of cells, and the evidence that they give on where to cut next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from solver.verify.ball import Ball
from solver.verify.box import Box
from solver.verify.cells import Cells, clip, share_of
from solver.verify.network import UNDERFLOW, Network
from solver.verify.relaxation import Relaxation, adaptive
from solver.verify.substitution import Region, Substitution, substitute

_BLOCK_ENTRIES = 40_000  # coefficients that stay in the processor's cache while they are worked on
_GROUP = 4
_STEPS = 6
_FIRST_STEP = 0.5
_DECAY = 0.7
_LAYER_DISCOUNT = 0.6  # an early ReLU's gap also loosens the range of every unit after it
_WIDEN = 1 + 1e-9  # a mixture sums to 1 only up to rounding


@dataclass(frozen=True)
class Relaxed:
    """N cells with their unstable units bounded afresh."""

    layers: tuple[Box, ...]
    region: Region
    shares: Sequence[np.ndarray]  # for each layer [N, units, inputs]: each input's share in a unit's range


@dataclass(frozen=True)
class ClauseBounds:
    """For P pairs of a cell and a clause."""

    lower: np.ndarray  # [P]: a bound on the clause's greatest output
    remaining: Box  # [P, inputs]: no point of the cell outside this meets the clause
    corners: np.ndarray  # [P, inputs]: where the last linear bound is least
    blame: np.ndarray  # [P, inputs]: how much of the bound's slack is due to each input's width
    slopes: np.ndarray  # [P, units]: the lower slopes that gave the bound
    mixture: np.ndarray  # [P, R]: and the outputs' weights


def relax(
    network: Network, cells: Cells, reach: float, ball: Ball | None, checkpoint: Callable[[], None]
) -> Relaxed:
    """Layer by layer, as in CROWN. `reach` and `ball` are those of the set that the cells were cut from."""
    balls = None if ball is None else share_of(ball, cells.inputs)
    region = Region(cells.inputs, [], np.full(len(cells), reach), balls)
    layers, shares = [], []
    for depth, (layer, inherited) in enumerate(zip(network.layers, cells.layers, strict=True)):
        prefix = Network(network.input_shape, network.layers[:depth], layer)
        ranges, share = _narrow(prefix, region, inherited, checkpoint)
        region = replace(region, relaxations=[*region.relaxations, adaptive(ranges)])
        layers.append(ranges)
        shares.append(share)
    return Relaxed(tuple(layers), region, shares)


def _narrow(
    network: Network, region: Region, ranges: Box, checkpoint: Callable[[], None]
) -> tuple[Box, np.ndarray]:
    """New ranges [N, outputs] for the unstable outputs, and their shares [N, outputs, inputs]."""
    lower, upper = ranges.lower.copy(), ranges.upper.copy()
    shares = np.zeros((*lower.shape, network.widths[0]))
    owners, groups = _groups(ranges.unstable)
    step = max(_BLOCK_ENTRIES // (2 * _GROUP * max(*network.widths, len(network.output))), 16)
    for start in range(0, len(owners), step):
        checkpoint()
        cells, units = owners[start : start + step], groups[start : start + step]
        rows, part = _one_hot(units, len(network.output)), region[cells]
        found = substitute(network, part, np.concatenate([rows, -rows], axis=1))
        least, sizes = found.least(part), np.abs(_on_inputs(found, part.inputs))
        lower[cells[:, None], units], upper[cells[:, None], units] = least[:, :_GROUP], -least[:, _GROUP:]
        spans = (sizes[:, :_GROUP] + sizes[:, _GROUP:]) * part.inputs.radius[:, None]
        shares[cells[:, None], units] = spans / (spans.sum(axis=2, keepdims=True) + UNDERFLOW)
    return ranges.intersect(Box(lower, upper)), shares


def _groups(wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cells [G] and units [G, _GROUP] that cover `wanted` [N, units]. Some cells want far more than others."""
    counts = wanted.sum(axis=1)
    cells, group = np.nonzero(np.arange(0, wanted.shape[1], _GROUP) < counts[:, None])
    places = np.minimum(group[:, None] * _GROUP + np.arange(_GROUP), counts[cells, None] - 1)
    return cells, np.nonzero(wanted)[1][(counts.cumsum() - counts)[cells, None] + places]


def bound_clauses(network: Network, relaxed: Relaxed, cells: np.ndarray, outputs: np.ndarray) -> ClauseBounds:
    """Bound the greatest of `outputs` [P, R] in each of `cells` [P].

    The greatest is at least any weighted mean, and a mean can be positive throughout a cell where no single
    output is. The weights and the ReLUs' lower slopes both climb the bound's gradient; any values are sound.
    """
    region, rows = relaxed.region[cells], _one_hot(outputs, len(network.output))
    inputs, mixture = region.inputs, _best_alone(network, region, rows)
    lower, remaining, blame = np.full(len(cells), -np.inf), inputs, np.zeros_like(inputs.lower)
    slopes, best_mixture = np.zeros((len(cells), sum(network.widths[1:]))), mixture.copy()
    for step in range(_STEPS):
        found = substitute(network, region, mixture[:, None] @ rows)
        coefficients, least = _on_inputs(found, inputs)[:, 0], found.over(inputs).lower[:, 0]
        latest = least if region.ball is None else found.least(region)[:, 0]
        better = np.flatnonzero(latest > lower)
        lower[better], best_mixture[better] = latest[better], mixture[better]
        for layer, relaxation in zip(network.layer_slices, region.relaxations, strict=True):
            assert relaxation.lower_slope is not None
            slopes[better, layer] = relaxation.lower_slope[better, 0]
        remaining = remaining.intersect(clip(inputs, coefficients, least))
        corners = _lowest_points(coefficients, region)
        blame += np.abs(coefficients) * inputs.radius * _LAYER_DISCOUNT ** len(network.layers) / _STEPS
        if step == 0:
            blame += _blame_for_gaps(found, region, [share[cells] for share in relaxed.shares])
        stride = _FIRST_STEP * _DECAY**step
        region, scores = _climb_slopes(network, region, found, corners, stride)
        mixture = _climb_mixture(mixture, np.take_along_axis(scores, outputs, axis=1), stride)
    return ClauseBounds(
        np.minimum(lower * _WIDEN, lower / _WIDEN), remaining, corners, blame, slopes, best_mixture
    )


def _best_alone(network: Network, region: Region, rows: np.ndarray) -> np.ndarray:
    """[P, R]: the mixture that puts all its weight on the one of `rows` [P, R, outputs] with the best bound."""
    if rows.shape[1] == 1:
        return np.ones(rows.shape[:2])
    alone = substitute(network, region, rows).least(region)
    return _one_hot(alone.argmax(axis=1), rows.shape[1])


def _lowest_points(coefficients: np.ndarray, region: Region) -> np.ndarray:
    if region.ball is None:
        return np.where(coefficients > 0, region.inputs.lower, region.inputs.upper)
    return region.ball.lowest_points(coefficients[:, None])[:, 0]


def _blame_for_gaps(found: Substitution, region: Region, shares: Sequence[np.ndarray]) -> np.ndarray:
    """[P, inputs]: each ReLU's gap, as it counts in the bound, shared among the inputs that make it unstable."""
    blame = np.zeros_like(region.inputs.lower)
    for depth, (relaxation, share) in enumerate(zip(region.relaxations, shares, strict=True)):
        if depth + 1 in found.coefficients:
            slack = np.abs(found.coefficients[depth + 1]) * relaxation.gap[:, None]
            blame += _LAYER_DISCOUNT**depth * (slack @ share)[:, 0]
    return blame


def _climb_slopes(
    network: Network, region: Region, found: Substitution, corners: np.ndarray, stride: float
) -> tuple[Region, np.ndarray]:
    """The region with better lower slopes, and the relaxed network's outputs [P, outputs] at the corners."""
    values, relaxations = [corners], []
    for source, (layer, relaxation) in enumerate(zip(network.layers, region.relaxations, strict=True), 1):
        units = layer.evaluate(values)
        coefficients = found.coefficients.get(source, np.zeros_like(units)[:, None])
        uses_lower = coefficients[:, 0] > 0
        values.append(relaxation.slopes_for(coefficients)[:, 0] * units + ~uses_lower * relaxation.gap)
        ascent = (uses_lower & (relaxation.gap > 0)) * np.sign(units)
        slopes = np.clip(relaxation.lower_slope + stride * ascent[:, None], 0, 1)
        relaxations.append(Relaxation(relaxation.slope, relaxation.gap, slopes))
    return replace(region, relaxations=relaxations), network.output.evaluate(values)


def _climb_mixture(mixture: np.ndarray, scores: np.ndarray, stride: float) -> np.ndarray:
    """A step of Frank and Wolfe's method: towards the output that is greatest at the corner."""
    return mixture + stride * (_one_hot(scores.argmax(axis=1), scores.shape[1]) - mixture)


def _one_hot(indexes: np.ndarray, width: int) -> np.ndarray:
    return (indexes[..., None] == np.arange(width)) * 1.0


def _on_inputs(found: Substitution, inputs: Box) -> np.ndarray:
    if 0 in found.coefficients:
        return found.coefficients[0]
    return np.zeros((*found.centre.shape, inputs.lower.shape[1]))
