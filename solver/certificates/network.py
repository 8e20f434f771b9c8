"""A system as the checker sees it: affine layers, each but the last followed by ReLUs.

The values are numbered together: first the inputs, then the ReLU of each unit, layer by layer.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

ROUNDOFF = 2.0**-53  # the most that one float64 operation loses, as a share of its result
UNDERFLOW = 2.0**-900  # more than 2**100 operations can lose to underflow


class Uncheckable(Exception):
    """No certificate about this system or threat can be confirmed. The message is a clause that says why."""


@dataclass(frozen=True)
class Layer:
    """Its units are weights @ values[reads] + bias, give or take drift * reach.

    The reach is any number that is at least 1 and at least the magnitude of every value that comes earlier.
    """

    units: slice  # among all the units; the output layer's come after the last
    reads: slice
    weights: Any  # a numpy array or a scipy CSR array
    bias: np.ndarray
    drift: np.ndarray

    @cached_property
    def sizes(self) -> Any:
        return abs(self.weights)

    @cached_property
    def mass(self) -> np.ndarray:
        """Times the reach, this bounds the sum of the magnitudes of each unit's terms."""
        return self.sizes.sum(axis=1) + np.abs(self.bias)


@dataclass(frozen=True)
class Network:
    inputs: int
    layers: tuple[Layer, ...]
    output: Layer
    drops_softmax: bool = False  # if so, the outputs have the model's order but not its values

    @property
    def units(self) -> int:
        return self.output.units.start

    @cached_property
    def rounding(self) -> float:
        """Four times the share of its terms' magnitudes that any one sum in `bounds` can lose.

        A float64 sum of n products, in any order, is off by little more than n * ROUNDOFF times the sum of their
        magnitudes (Higham, Accuracy and Stability of Numerical Algorithms, section 3.1). No term meets more
        roundings than a layer has units or values to read, and a few more for each layer.
        """
        widest = max(self.inputs, *(max(layer.weights.shape) for layer in (*self.layers, self.output)))
        return 4 * (widest + 4 * len(self.layers) + 8) * ROUNDOFF

    def evaluate(self, point: np.ndarray) -> np.ndarray:
        """The outputs at a flat point, in plain float64."""
        values = point
        for layer in self.layers:
            values = np.r_[values, np.maximum(layer.weights @ values[layer.reads] + layer.bias, 0)]
        return self.output.weights @ values[self.output.reads] + self.output.bias
