"""Back-substitution: rewriting linear functions of a network's outputs as functions of its inputs.

Every linear bound in the verifier comes from here, so this is where the allowance for rounding is spent.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.verify.ball import Ball
from solver.verify.box import Box, enclose
from solver.verify.network import Affine, Network
from solver.verify.relaxation import Relaxation


@dataclass(frozen=True)
class Region:
    """What is known of N cases: the flat inputs, and a relaxation for each layer.

    `reach` [N] is at least 1 and at least the magnitude of every input and every ReLU's output.
    """

    inputs: Box
    relaxations: Sequence[Relaxation]
    reach: np.ndarray
    ball: Ball | None = None

    def __getitem__(self, cases: Any) -> "Region":
        relaxations = [relaxation[cases] for relaxation in self.relaxations]
        ball = None if self.ball is None else self.ball[cases]
        return Region(self.inputs[cases], relaxations, self.reach[cases], ball)


@dataclass(frozen=True)
class Substitution:
    """Each row is at least coefficients[0] @ inputs + centre - radius.

    With parallel relaxations it is also at most the same with + radius. `coefficients[k]` [N, rows, units] is
    what stood on source k when it was replaced; a source that was never reached has no entry.
    """

    coefficients: dict[int, np.ndarray]
    centre: np.ndarray
    radius: np.ndarray

    def over(self, inputs: Box, ball: Ball | None = None) -> Box:
        """[N, rows]: the range over the inputs. The upper side needs parallel relaxations."""
        if 0 not in self.coefficients:
            return enclose(self.centre, self.radius)
        centre = self.centre + _dot(self.coefficients[0], inputs.centre)
        ranges = enclose(centre, self.radius + _dot(np.abs(self.coefficients[0]), inputs.radius))
        if ball is None:
            return ranges
        lower = enclose(self.centre + ball.least(self.coefficients[0]), self.radius).lower
        upper = enclose(self.centre - ball.least(-self.coefficients[0]), self.radius).upper
        return ranges.intersect(Box(lower, upper))

    def least(self, region: Region) -> np.ndarray:
        """[N, rows]: the lower side alone."""
        lower = self.over(region.inputs).lower
        if region.ball is None or 0 not in self.coefficients:
            return lower
        on_ball = enclose(self.centre + region.ball.least(self.coefficients[0]), self.radius)
        return np.maximum(lower, on_ball.lower)


def substitute(network: Network, region: Region, rows: np.ndarray) -> Substitution:
    """Push `rows` [N, rows, outputs] back through the relaxed network."""
    coefficients: dict[int, np.ndarray] = {}
    centre = rows @ network.output.bias
    radius = (np.abs(rows) @ network.output.drift) * region.reach[:, None]
    _pass_back(rows, network.output, coefficients)
    for source in range(len(network.layers), 0, -1):
        layer, relaxation = network.layers[source - 1], region.relaxations[source - 1]
        if source not in coefficients and relaxation.multipliers is None:
            continue
        on_relus = coefficients[source] if source in coefficients else np.zeros((*centre.shape, len(layer)))
        on_units = on_relus * relaxation.slopes_for(on_relus)
        half_gap, error = relaxation.gap / 2, layer.drift * region.reach[:, None]
        if relaxation.multipliers is not None:
            on_units -= relaxation.multipliers
            radius += _dot(np.abs(relaxation.multipliers), error)
        centre += _dot(on_relus, half_gap) + on_units @ layer.bias
        radius += _dot(np.abs(on_relus), half_gap + error)
        _pass_back(on_units, layer, coefficients)
    return Substitution(coefficients, centre, radius)


def _pass_back(on_units: np.ndarray, affine: Affine, coefficients: dict[int, np.ndarray]) -> None:
    cases, rows, units = on_units.shape
    for source, product in affine.products.items():
        flat = product.backward(on_units.reshape(cases * rows, units))
        passed = flat.reshape(cases, rows, flat.shape[1])
        coefficients[source] = coefficients[source] + passed if source in coefficients else passed


def _dot(coefficients: np.ndarray, values: np.ndarray) -> np.ndarray:
    """[N, rows, units] with [N, units] to [N, rows]."""
    return (coefficients @ values[:, :, None])[:, :, 0]
