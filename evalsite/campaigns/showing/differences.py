"""The difference between two images, made visible. Arrays are float32 [C, H, W]."""

import math
from dataclasses import dataclass

import numpy as np

# Orange against blue, which does not depend on telling red from green.
LIGHTER = np.array([1.0, 0.6, 0.15])[:, None, None]
DARKER = np.array([0.2, 0.55, 1.0])[:, None, None]
GREATEST_FACTOR = 1_000_000


@dataclass(frozen=True)
class Difference:
    image: np.ndarray
    """Black where nothing changed."""
    factor: int
    signed: bool
    """Whether hue gives the direction of change. A colour image needs its hues to show which channel changed."""
    largest: float
    changed_pixels: int


def amplify(change: np.ndarray) -> Difference:
    """Scale a signed change by the greatest whole factor that clips nothing."""
    size = np.abs(change)
    largest, signed = float(size.max()), len(change) == 1
    factor = max(1, math.floor(min(1 / largest, GREATEST_FACTOR))) if largest else 1
    image = factor * size * (np.where(change > 0, LIGHTER, DARKER) if signed else 1)
    return Difference(image.astype(np.float32), factor, signed, largest, int(size.any(axis=0).sum()))
