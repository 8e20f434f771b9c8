"""The part of a network that some units depend on.

A convolution's unit sees a small patch, and many ReLUs are off in every case of a batch. What is left is
usually a few small dense matrices.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from solver.verify.network import Affine, Network
from solver.verify.products import Matrix, compact
from solver.verify.relaxation import Relaxation
from solver.verify.substitution import Region


@dataclass(frozen=True)
class Cone:
    network: Network
    units: Sequence[np.ndarray]  # for each source, the original indexes of the units that are kept

    def narrow(self, region: Region) -> Region:
        relaxations = [
            Relaxation(
                whole.slope.take(kept, axis=1),
                whole.gap.take(kept, axis=1),
                None if whole.lower_slope is None else whole.lower_slope.take(kept, axis=2),
            )
            for whole, kept in zip(region.relaxations, self.units[1:], strict=True)
        ]
        ball = None if region.ball is None else region.ball.along(self.units[0])
        return Region(region.inputs[:, self.units[0]], relaxations, region.reach, ball)


def cone_of(target: Affine, layers: Sequence[Affine], live: Sequence[np.ndarray]) -> Cone:
    """The network whose output is `target`. `live` masks, for each source, the units that may be non-zero."""
    needed = [np.zeros_like(mask) for mask in live]
    chosen = [target]
    for source in range(len(layers), -1, -1):
        for read, matrix in chosen[-1].weights.items():
            needed[read][_columns_read(matrix)] = True
        needed[source] &= live[source]
        if source:
            chosen.append(layers[source - 1].rows(np.flatnonzero(needed[source])))
    units = [np.flatnonzero(mask) for mask in needed]
    *kept_layers, output = (_keep_columns(affine, units) for affine in reversed(chosen))
    return Cone(Network((len(units[0]),), tuple(kept_layers), output), units)


def _columns_read(matrix: Matrix) -> np.ndarray:
    return matrix.indices if sparse.issparse(matrix) else matrix.any(axis=0)


def _keep_columns(affine: Affine, units: Sequence[np.ndarray]) -> Affine:
    weights = {source: compact(matrix[:, units[source]]) for source, matrix in affine.weights.items()}
    return Affine(weights, affine.bias, affine.drift)
