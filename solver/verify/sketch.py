"""A float32 copy of one case's reduced network, for searching. Nothing computed from it is a proof.

All the ReLUs are numbered together, first layer first, and inputs are scaled to -1..1.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from solver.verify.ball import Ball
from solver.verify.box import Box
from solver.verify.network import Affine, Network
from solver.verify.products import dense
from solver.verify.propagation import Bounds
from solver.verify.relaxation import parallel

_NEGLIGIBLE = 1e-20  # products of smaller numbers are subnormal in float32, and very slow


@dataclass(frozen=True)
class Map:
    """on_inputs [rows, inputs] @ point + on_relus [rows, units] @ relus + bias [rows]"""

    on_inputs: np.ndarray
    on_relus: np.ndarray
    bias: np.ndarray

    def mixed(self, shares: np.ndarray) -> "Map":
        """A row for each weighted sum `shares` [B, rows]."""
        return Map(shares @ self.on_inputs, shares @ self.on_relus, shares @ self.bias)


@dataclass(frozen=True)
class Sketch:
    units: Map
    outputs: Map
    layers: Sequence[slice]  # those that have units
    chord: np.ndarray  # [units]: the slope of each upper line
    gap: np.ndarray  # [units]: its height at 0
    centre: np.ndarray  # [inputs], float64
    radius: np.ndarray  # [inputs], float64
    ball: Ball | None

    def __len__(self) -> int:
        return len(self.gap)

    def reading(self, network: Network) -> "Sketch":
        """The sketch of a network that differs only in its outputs."""
        return replace(
            self, outputs=_side_by_side([network.output], network.widths, self.centre, self.radius)
        )

    def unscale(self, points: np.ndarray) -> np.ndarray:
        return self.centre + self.radius * points

    def scale(self, points: np.ndarray) -> np.ndarray:
        return ((points - self.centre) / np.where(self.radius > 0, self.radius, 1)).astype(np.float32)

    def lowest_points(self, coefficients: np.ndarray) -> np.ndarray:
        """[B, inputs]: where each row of `coefficients` is least."""
        if self.ball is None:
            return -np.sign(coefficients)
        unscaled = coefficients / np.where(self.radius > 0, self.radius, 1)
        return self.scale(self.ball.lowest_points(unscaled[None])[0])

    def evaluate(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The outputs [B, outputs] and the ReLUs [B, units] at points [B, inputs]."""
        relus = points @ self.units.on_inputs.T + self.units.bias
        for layer in self.layers:
            if layer.start:
                relus[:, layer] += relus[:, : layer.start] @ self.units.on_relus[layer, : layer.start].T
            np.maximum(relus[:, layer], 0, out=relus[:, layer])
        return self.read(points, relus), relus

    def read(self, points: np.ndarray, relus: np.ndarray) -> np.ndarray:
        return points @ self.outputs.on_inputs.T + relus @ self.outputs.on_relus.T + self.outputs.bias

    def gradient(self, outputs: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """[B, inputs]: the gradient of one output [B] each, where the ReLUs have `slopes` [B, units]."""
        on_units = self.outputs.on_relus[outputs]
        for layer in reversed(self.layers):
            on_units[:, layer] += on_units[:, layer.stop :] @ self.units.on_relus[layer.stop :, layer]
            on_units[:, layer] *= slopes[:, layer]
        return on_units @ self.units.on_inputs + self.outputs.on_inputs[outputs]


def sketch_of(network: Network, bounds: Bounds) -> Sketch:
    centre, radius = bounds.inputs.centre[0], bounds.inputs.radius[0]
    units = _side_by_side(network.layers, network.widths, centre, radius)
    return Sketch(
        units,
        _side_by_side([network.output], network.widths, centre, radius),
        [layer for layer in network.layer_slices if layer.stop > layer.start],
        *_chords(bounds),
        centre,
        radius,
        bounds.ball,
    )


def unit_ranges(bounds: Bounds) -> Box:
    """[units]: the ranges of all of one case's layers."""
    lower = np.concatenate([[], *(layer.lower[0] for layer in bounds.layers)])
    return Box(lower, np.concatenate([[], *(layer.upper[0] for layer in bounds.layers)]))


def _chords(bounds: Bounds) -> tuple[np.ndarray, np.ndarray]:
    chords = parallel(unit_ranges(bounds))
    return _single(chords.slope), _single(chords.gap)


def _dense_weights(affines: Sequence[Affine], widths: Sequence[int]) -> np.ndarray:
    """[all the maps' units, inputs + ReLUs], float64."""
    rows, columns = np.cumsum([0, *map(len, affines)]), np.cumsum([0, *widths])
    weights = np.zeros((rows[-1], columns[-1]))
    for index, affine in enumerate(affines):
        for source, matrix in affine.weights.items():
            block = slice(*rows[index : index + 2]), slice(*columns[source : source + 2])
            weights[block] = dense(matrix)
    return weights


def _side_by_side(
    affines: Sequence[Affine], widths: Sequence[int], centre: np.ndarray, radius: np.ndarray
) -> Map:
    on_inputs, on_relus = np.hsplit(_dense_weights(affines, widths), [widths[0]])
    bias = np.concatenate([[], *(affine.bias for affine in affines)]) + on_inputs @ centre
    return Map(_single(on_inputs * radius), _single(on_relus), _single(bias))


def _single(values: np.ndarray) -> np.ndarray:
    single = values.astype(np.float32)
    return single * (np.abs(single) > _NEGLIGIBLE)
