"""Elementwise bounds, on inputs and on the units of a layer."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Box:
    """For each of N cases, the points between `lower` and `upper`: float64 [N, *shape]."""

    lower: np.ndarray
    upper: np.ndarray

    def __len__(self) -> int:
        return len(self.lower)

    def __getitem__(self, index: Any) -> "Box":
        return Box(self.lower[index], self.upper[index])

    @property
    def centre(self) -> np.ndarray:
        return (self.lower + self.upper) / 2

    @property
    def radius(self) -> np.ndarray:
        return (self.upper - self.lower) / 2

    @property
    def magnitude(self) -> np.ndarray:
        return np.maximum(np.abs(self.lower), np.abs(self.upper))

    @property
    def unstable(self) -> np.ndarray:
        """Where the sign is not settled. An unknown (NaN) bound settles nothing."""
        return ~((self.lower >= 0) | (self.upper <= 0))

    def rectified(self) -> "Box":
        return Box(np.maximum(self.lower, 0), np.maximum(self.upper, 0))

    def intersect(self, other: "Box") -> "Box":
        return Box(np.fmax(self.lower, other.lower), np.fmin(self.upper, other.upper))


def enclose(centre: np.ndarray, radius: np.ndarray) -> Box:
    """An overflow or a NaN becomes "no bound", so that it can never read as a proof."""
    lower, upper = centre - radius, centre + radius
    return Box(np.where(np.isfinite(lower), lower, -np.inf), np.where(np.isfinite(upper), upper, np.inf))


def flatten_inputs(box: Box, shape: tuple[int, ...]) -> Box:
    """[N, *shape] to float64 [N, inputs]. An empty box is refused: anything could be proved about it."""
    lower, upper = np.asarray(box.lower, np.float64), np.asarray(box.upper, np.float64)
    if lower.shape != upper.shape or lower.shape[1:] != shape:
        raise ValueError(f"Expected bounds of shape [N, *{shape}], not {lower.shape} and {upper.shape}.")
    if (lower > upper).any():
        raise ValueError("The box is empty: a lower bound exceeds its upper bound.")
    flat = (len(lower), int(np.prod(shape)))
    return Box(lower.reshape(flat), upper.reshape(flat))
