"""The balls around a batch of originals, as a search moves in them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from solver.encoding import Encoding
from solver.threats.linf import LInf
from solver.threats.norms import Norm, into_ball, stride

ROUNDING = 2.0**-25
"""The most by which float32 moves a value on 0..1."""
SHRINKINGS = 10


@dataclass(frozen=True)
class Region:
    """Every array is float32 [R, C, H, W]."""

    originals: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    norm: Norm
    radius: float
    encoding: Encoding

    @classmethod
    def around(cls, originals: np.ndarray, norm: Norm, radius: float, encoding: Encoding) -> Self:
        lower, upper = LInf(epsilon=min(radius, 1), encoding=encoding).limits(originals)
        return cls(originals, lower, upper, norm, radius, encoding)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return replace(self, originals=self.originals[rows], lower=self.lower[rows], upper=self.upper[rows])

    def project(self, points: np.ndarray) -> np.ndarray:
        if self.norm is not Norm.LINF:
            centre = self.originals.astype(np.float64)
            radius = max(0.0, self.radius - 2 * ROUNDING * centre[0].size ** (1 / self.norm.order))
            points = centre + into_ball(points - centre, (-centre, 1 - centre), self.norm, radius)
        return np.minimum(np.maximum(points, self.lower), self.upper).astype(np.float32, copy=False)

    def encode(self, points: np.ndarray) -> np.ndarray:
        """What the system would be sent for projected points. They stay in the ball."""
        if self.encoding is Encoding.FLOAT32:
            return points
        rounded = self.encoding.round(points)
        if self.norm is Norm.LINF or (fits := self.holds(rounded)).all():
            return rounded
        rounded[~fits] = self[~fits]._shrunk_to_fit(points[~fits])
        return rounded

    def holds(self, points: np.ndarray) -> np.ndarray:
        return self.norm.sizes(self.encoding.change(points, self.originals)).ravel() <= self.radius

    def stride(self, points: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        """A step as long as the radius. A pixel that is already at 0 or 1 should not use up its length."""
        if self.norm is not Norm.LINF:
            gradients = np.where(np.where(gradients > 0, points >= 1, points <= 0), 0, gradients)
        return stride(gradients, self.norm, self.radius)

    def scattered(self, streams: Sequence[np.random.Generator]) -> np.ndarray:
        """A random point for each row, from that row's stream."""
        noise = np.stack([stream.uniform(-1, 1, self.originals.shape[1:]) for stream in streams])
        if self.norm is Norm.L2:
            noise /= self.norm.sizes(noise)
        return self.project(self.originals + self.radius * noise)

    def _shrunk_to_fit(self, points: np.ndarray) -> np.ndarray:
        """Rounding towards the original would fit too, but gives away half a level on every pixel."""
        changes = points - self.originals
        fitting = np.zeros((len(points), 1, 1, 1), np.float32)
        for halving in range(1, SHRINKINGS + 1):
            trial = fitting + np.float32(2.0**-halving)
            fits = self.holds(self.encoding.round(self.originals + trial * changes))
            fitting[fits] = trial[fits]
        return self.encoding.round(self.originals + fitting * changes)
