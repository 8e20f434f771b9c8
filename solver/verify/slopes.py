"""Linear bounds with optimised lower slopes (alpha-CROWN; Xu et al. 2021), for one case.

Any slopes in 0..1 give a sound bound, so nothing here needs to be exact but the substitution itself.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from solver.verify.box import Box
from solver.verify.network import Network
from solver.verify.propagation import Bounds
from solver.verify.relaxation import parallel
from solver.verify.substitution import Region, Substitution, substitute

_STEPS = 20
_FIRST_STEP = 0.4
_DECAY = 0.87
_MOMENTUM = 0.5
_TIGHTENING_ENTRIES = 1_000_000  # rows times units; beyond it one layer takes seconds


@dataclass(frozen=True)
class Optimised:
    lower: np.ndarray  # [rows]: the best bound met
    corners: np.ndarray  # [rows, inputs]: where the last linear bound is least; a fair guess at a witness


def optimise(network: Network, bounds: Bounds, rows: np.ndarray, checkpoint: Callable[[], None]) -> Optimised:
    """Lower bounds on `rows` [rows, outputs] times the outputs, by projected ascent on each row's slopes."""
    region = bounds.region(parallel)
    slopes = [np.repeat(chord.slope[:, None], len(rows), axis=1) for chord in region.relaxations]
    relaxations = [
        replace(chord, lower_slope=slope) for chord, slope in zip(region.relaxations, slopes, strict=True)
    ]
    region = replace(region, relaxations=relaxations)
    velocities = [np.zeros_like(slope) for slope in slopes]
    best = np.full(len(rows), -np.inf)
    for step in range(_STEPS):
        checkpoint()
        found = substitute(network, region, rows[None])
        best = np.maximum(best, found.over(region.inputs).lower[0])
        corners = _corners(found, region.inputs)
        if (best > 0).all():
            break
        for slope, velocity, ascent in zip(
            slopes, velocities, _ascents(network, region, found, corners), strict=True
        ):
            velocity += (1 - _MOMENTUM) * (ascent - velocity)
            np.clip(slope + _FIRST_STEP * _DECAY**step * velocity, 0, 1, out=slope)
    return Optimised(best, corners)


def tighten(network: Network, bounds: Bounds, checkpoint: Callable[[], None]) -> Bounds:
    """Narrow each affordable layer in turn. Meant for a reduced network, where all units are unstable."""
    layers: list[Box] = []
    for depth, (layer, ranges) in enumerate(zip(network.layers, bounds.layers, strict=True)):
        if any(layer.weights) and 2 * len(layer) * sum(network.widths[: depth + 2]) <= _TIGHTENING_ENTRIES:
            prefix = Network(network.input_shape, network.layers[:depth], layer)
            rows = np.concatenate([np.eye(len(layer)), -np.eye(len(layer))])
            found = optimise(prefix, replace(bounds, layers=tuple(layers)), rows, checkpoint)
            lower, negated_upper = found.lower.reshape(2, 1, -1)
            ranges = ranges.intersect(Box(lower, -negated_upper))
        layers.append(ranges)
    return replace(bounds, layers=tuple(layers))


def _corners(found: Substitution, inputs: Box) -> np.ndarray:
    coefficients = found.coefficients[0][0] if 0 in found.coefficients else np.zeros((found.centre.size, 1))
    return np.where(coefficients > 0, inputs.lower, inputs.upper)


def _ascents(network: Network, region: Region, found: Substitution, corners: np.ndarray) -> list[np.ndarray]:
    """For each layer, the sign of the bound's gradient in the lower slopes: [rows, units].

    That gradient is a ReLU's coefficient, where positive, times its input in the relaxed network at the corner.
    """
    values, ascents = [corners], []
    for source, (layer, relaxation) in enumerate(zip(network.layers, region.relaxations, strict=True), 1):
        units = layer.evaluate(values)
        coefficients = found.coefficients.get(source, np.zeros((1, *units.shape)))
        uses_lower = coefficients[0] > 0
        values.append(relaxation.slopes_for(coefficients)[0] * units + ~uses_lower * relaxation.gap)
        ascents.append(uses_lower * np.sign(units))
    return ascents
