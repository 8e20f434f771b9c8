"""One case's network as a function of only the inputs that vary."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from solver.verify.box import Box
from solver.verify.network import Affine, Network, assemble
from solver.verify.propagation import Bounds, interval
from solver.verify.reduction import TooLarge, reduce

_FIXED_WITHIN = 8  # float64 steps; a fixed decimal that was rounded outwards has a width too
_REDUCE_BELOW = 0.4  # the share of unstable units; folding the others away joins every layer to every other


@dataclass(frozen=True)
class Subspace:
    network: Network
    bounds: Bounds
    reach: float  # of the whole case, which the drifts are charged against
    varying: np.ndarray  # the original indexes of the network's inputs
    centre: np.ndarray  # [original inputs]
    units: np.ndarray  # the original number of each of the network's units

    def embed(self, point: np.ndarray) -> np.ndarray:
        whole = self.centre.copy()
        whole[self.varying] = point
        return whole


def varying_inputs(inputs: Box) -> np.ndarray:
    """The indexes of the inputs that vary in a single flat box."""
    return np.flatnonzero((inputs.upper - inputs.lower > _FIXED_WITHIN * np.spacing(inputs.magnitude))[0])


def subspace_of(network: Network, bounds: Bounds, checkpoint: Callable[[], None]) -> Subspace:
    """Stable units are folded away too, if most are stable."""
    unstable = sum(int(layer.unstable.sum()) for layer in bounds.layers)
    units = np.arange(sum(network.widths[1:]))
    if unstable < _REDUCE_BELOW * len(units):
        with suppress(TooLarge):
            reduced = reduce(network, bounds, np.eye(len(network.output)), checkpoint)
            network, bounds, units = reduced.network, reduced.bounds, reduced.units
    varying = varying_inputs(bounds.inputs)
    if len(varying) < network.widths[0]:
        *layers, output = (
            _hold(affine, bounds.inputs, varying) for affine in (*network.layers, network.output)
        )
        network = assemble((len(varying),), layers, output)
    ball = None if bounds.ball is None else bounds.ball.along(varying)
    narrowed = Bounds(bounds.inputs[:, varying], bounds.layers, ball)
    return Subspace(network, narrowed, bounds.reach.item(), varying, bounds.inputs.centre[0], units)


def _hold(affine: Affine, inputs: Box, varying: np.ndarray) -> Affine:
    """The fixed inputs move into the bias, and what little they can vary into the drift."""
    if 0 not in affine.weights:
        return affine
    fixed = np.delete(np.arange(inputs.lower.shape[1]), varying)
    held = Affine({0: affine.weights[0][:, fixed]}, affine.bias, affine.drift)
    ranges = interval(held, Bounds(inputs[:, fixed]))[0]
    return Affine(
        {**affine.weights, 0: affine.weights[0][:, varying]}, ranges.centre, affine.drift + ranges.radius
    )
