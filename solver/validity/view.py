"""How much of an object can still be seen in a changed image."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from solver.threats import Parameters, Threat
from solver.threats.semantic import Semantic

MOST_POINTS = 2048
"""A larger object, or background, is followed at this many of its pixels, drawn with a fixed seed."""
FLAT = 2.5 / 255
"""An image is blank when no channel spans more than this."""
OVERWRITTEN = 0.25
"""A pixel is overwritten when it changes by this share of the object's distance from its background."""


@dataclass(frozen=True)
class View:
    share: float
    """Of the object, in view."""
    contrast: float
    """The slope of the changed image's values against the original's, at the points still in view."""


@dataclass(frozen=True)
class Scene:
    """An original, with points on its object and then points on its background."""

    original: np.ndarray
    mask: np.ndarray
    points: np.ndarray
    """[2, P], as (down, right) from the centre."""
    values: np.ndarray
    """[C, P]"""
    on_object: int

    @classmethod
    def of(cls, original: np.ndarray, mask: np.ndarray) -> Self:
        inside, outside = _some_pixels(mask), _some_pixels(~mask)
        rows, columns = np.unravel_index(np.concatenate([inside, outside]), mask.shape)
        points = np.stack([rows, columns]) - (np.array(mask.shape)[:, None] - 1) / 2
        return cls(original, mask, points, original[:, rows, columns].astype(np.float64), len(inside))

    def view(self, threat: Threat, parameters: Parameters, image: np.ndarray) -> View:
        if not (isinstance(threat, Semantic) and parameters):
            return View(self._untouched_share(image), self._contrast(image, self.points))
        points = threat.follow(image.shape, self.points, parameters)
        return View(float(np.isfinite(points[0, : self.on_object]).mean()), self._contrast(image, points))

    def _contrast(self, image: np.ndarray, points: np.ndarray) -> float:
        seen, last = np.isfinite(points[0]), np.array(self.mask.shape)[:, None] - 1
        if not seen.any():
            return 0.0
        rows, columns = np.clip(np.rint(points[:, seen] + last / 2), 0, last).astype(np.intp)
        before = self.values[:, seen]
        before = before - before.mean(axis=1, keepdims=True)
        spread = float(np.square(before).sum())
        return float((before * image[:, rows, columns]).sum()) / spread if spread > FLAT**2 else 0.0

    def _untouched_share(self, image: np.ndarray) -> float:
        """Marks on the background count against it too, since one added stroke can make another digit."""
        inside, outside = self.values[:, : self.on_object], self.values[:, self.on_object :]
        background = np.median(outside if outside.size else inside, axis=1, keepdims=True)
        standing_out = np.abs(inside - background).max(axis=0).mean()
        overwritten = np.abs(image - self.original).max(axis=0) > OVERWRITTEN * standing_out
        return max(0.0, 1 - float(overwritten.sum() / self.mask.sum()))


def is_blank(image: np.ndarray) -> bool:
    return bool(np.ptp(image, axis=(1, 2)).max() <= FLAT)


def _some_pixels(mask: np.ndarray) -> np.ndarray:
    pixels = np.flatnonzero(mask)
    if len(pixels) <= MOST_POINTS:
        return pixels
    return np.sort(np.random.default_rng(0).choice(pixels, MOST_POINTS, replace=False))
