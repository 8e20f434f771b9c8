"""The one form that the verifier works on: affine maps and ReLUs, with any skip connections.

Source 0 is the flat input. Source k is the ReLU of layer k, which is affine in all earlier sources. Max pooling,
clip and leaky ReLU are rewritten in these terms, so each bounding method needs a rule for the ReLU alone.
Restricted and reduced networks have this form too.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np
from scipy import sparse

from solver.verify.footprints import Footprint, footprints_of
from solver.verify.products import Matrix, Product, compact

UNIT_ROUNDOFF = 2.0**-53
UNDERFLOW = 2.0**-500  # exceeds all that underflow can lose while row masses stay under MAX_MASS
MAX_MASS = 1e100


@dataclass(frozen=True)
class Affine:
    """sum(weights[source] @ value[source]) + bias, with `weights[source]` of shape [units, source's units].

    The exact map that this stands for differs from it by at most `drift * reach` in each unit, where the reach
    is at least 1 and at least the magnitude of every entry of every source.
    """

    weights: Mapping[int, Matrix]
    bias: np.ndarray
    drift: np.ndarray

    def __len__(self) -> int:
        return len(self.bias)

    @cached_property
    def products(self) -> Mapping[int, Product]:
        return {source: Product(matrix) for source, matrix in self.weights.items()}

    @cached_property
    def absolute_products(self) -> Mapping[int, Product]:
        return {source: Product(abs(matrix)) for source, matrix in self.weights.items()}

    @cached_property
    def mass(self) -> np.ndarray:
        """[units]: times the reach, this bounds the sum of the magnitudes of a unit's terms."""
        return sum((abs(matrix).sum(axis=1) for matrix in self.weights.values()), np.abs(self.bias))

    @cached_property
    def longest_column(self) -> int:
        """The most units that read any one value."""
        return max(
            (int((matrix != 0).sum(axis=0).max(initial=0)) for matrix in self.weights.values()), default=0
        )

    def rows(self, units: np.ndarray) -> "Affine":
        weights = {source: matrix[units] for source, matrix in self.weights.items()}
        return Affine(weights, self.bias[units], self.drift[units])

    def evaluate(self, values: Sequence[np.ndarray]) -> np.ndarray:
        """[N, units] from each source's values [N, source's units]."""
        start = np.broadcast_to(self.bias, (len(values[0]), len(self)))
        return sum((values[source] @ matrix.T for source, matrix in self.weights.items()), start)


@dataclass(frozen=True)
class Network:
    """`layers[k - 1]` feeds source k. Build one with `assemble`."""

    input_shape: tuple[int, ...]
    layers: tuple[Affine, ...]
    output: Affine
    drops_softmax: bool = False  # if so, the outputs have the model's order but not its values

    @property
    def widths(self) -> list[int]:
        """The number of units in each source."""
        return [int(np.prod(self.input_shape)), *map(len, self.layers)]

    @property
    def layer_slices(self) -> list[slice]:
        """Where each layer's units stand among them all."""
        return [slice(start, stop) for start, stop in pairwise(accumulate(map(len, self.layers), initial=0))]

    def evaluate(self, points: np.ndarray) -> np.ndarray:
        """Outputs [N, K] at points [N, *input_shape], in plain float64."""
        values = [points.reshape(len(points), -1).astype(np.float64)]
        for layer in self.layers:
            values.append(np.maximum(layer.evaluate(values), 0))
        return self.output.evaluate(values)

    def scoring(self, rows: np.ndarray, offsets: np.ndarray) -> "Network":
        """The same layers, with the outputs `rows` [R, K] @ output + `offsets` [R].

        The old outputs' drift already pays for passing the rows through them.
        """
        weights = {source: rows @ matrix for source, matrix in self.output.weights.items()}
        drift = np.abs(rows) @ self.output.drift + UNIT_ROUNDOFF * np.abs(offsets)
        output = Affine(weights, rows @ self.output.bias + offsets, drift)
        return replace(self, output=_charge(output, _longest_sum(self.input_shape, self.layers, output)))

    @cached_property
    def footprints(self) -> list[Footprint] | None:
        """For a network that starts with two sparse layers in a row."""
        if [list(layer.weights) for layer in self.layers[:2]] != [[0], [1]]:
            return None
        first, second = self.layers[0].weights[0], self.layers[1].weights[1]
        return footprints_of(first, second) if sparse.issparse(first) and sparse.issparse(second) else None

    @cached_property
    def fields(self) -> list[np.ndarray]:
        """For each source, a key for each unit; units with the same receptive field share it."""
        inputs = np.arange(self.widths[0])
        # Both ends of a field are kept as distances, so that each is a maximum and 0 means "none".
        firsts, lasts = [len(inputs) - inputs], [inputs + 1]
        for layer in self.layers:
            firsts.append(_greatest_read(layer, firsts))
            lasts.append(_greatest_read(layer, lasts))
        return [first * (len(inputs) + 1) + last for first, last in zip(firsts, lasts, strict=True)]


def _greatest_read(layer: Affine, keys: Sequence[np.ndarray]) -> np.ndarray:
    greatest = np.zeros(len(layer), dtype=np.int64)
    for source, matrix in layer.weights.items():
        units, read = matrix.nonzero()
        np.maximum.at(greatest, units, keys[source][read])
    return greatest


def assemble(input_shape: tuple[int, ...], layers: Sequence[Affine], output: Affine) -> Network:
    """A network whose drifts also pay for the rounding of every later bound computation.

    A float64 sum of n products, in any order, is off by at most about n * UNIT_ROUNDOFF times the sum of their
    magnitudes (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). Passing a coefficient c
    through a unit creates terms of at most |c| * mass * reach each: the next coefficients times their sources,
    the bias, and the two halves of the relaxation's gap. None goes through more than `longest_sum` roundings on
    its way into a coefficient, and as many again into the bound. That makes under 8 such errors; 16 are
    charged, and the existing drift is doubled, to cover the rounding of the allowance itself.
    """
    longest_sum = _longest_sum(input_shape, layers, output)
    charged = tuple(_charge(layer, longest_sum) for layer in layers)
    return Network(input_shape, charged, _charge(output, longest_sum))


def _longest_sum(input_shape: tuple[int, ...], layers: Sequence[Affine], output: Affine) -> int:
    return max(int(np.prod(input_shape)), len(output), *map(len, layers)) + 4 * len(layers) + 8


def _charge(affine: Affine, longest_sum: int) -> Affine:
    drift = 2 * affine.drift + 16 * longest_sum * UNIT_ROUNDOFF * affine.mass + UNDERFLOW
    weights = {source: compact(matrix) for source, matrix in affine.weights.items()}
    return replace(affine, weights=weights, drift=drift)
