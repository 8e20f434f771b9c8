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
    """The share that survives, at the points still in view. An object that shrinks loses contrast in proportion."""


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
        """A least-squares slope: how far the object's points now stand from the background, against before."""
        seen, last = np.isfinite(points[0]), np.array(self.mask.shape)[:, None] - 1
        if not (count := int(seen[: self.on_object].sum())):
            return 0.0
        places = points[:, seen]
        rows, columns = np.minimum(np.maximum(np.rint(places + last / 2), 0), last).astype(np.intp)
        before, after = (
            _standing_out(values, count) for values in (self.values[:, seen], image[:, rows, columns])
        )
        spread = float(np.vdot(before, before))
        slope = float(np.vdot(before, after)) / spread if spread > FLAT**2 else 0.0
        return slope * _shrinkage(self.points[:, seen][:, :count], places[:, :count])

    def _untouched_share(self, image: np.ndarray) -> float:
        """Marks on the background count against it too, since one added stroke can make another digit."""
        inside, outside = self.values[:, : self.on_object], self.values[:, self.on_object :]
        background = np.median(outside if outside.size else inside, axis=1, keepdims=True)
        standing_out = np.abs(inside - background).max(axis=0).mean()
        overwritten = np.abs(image - self.original).max(axis=0) > OVERWRITTEN * standing_out
        return max(0.0, 1 - float(overwritten.sum() / self.mask.sum()))


def is_blank(image: np.ndarray) -> bool:
    return bool(np.ptp(image, axis=(1, 2)).max() <= FLAT)


def _standing_out(values: np.ndarray, count: int) -> np.ndarray:
    """The first `count` of values [C, P], less the mean of the rest, or less their own if there are no more."""
    background = values[:, count:] if values.shape[1] > count else values
    return values[:, :count] - background.sum(axis=1, keepdims=True, dtype=np.float64) / background.shape[1]


def _shrinkage(before: np.ndarray, after: np.ndarray) -> float:
    was, now = (
        float(np.square(points - points.mean(axis=1, keepdims=True)).sum()) for points in (before, after)
    )
    return (now / was) ** 0.5 if now < was else 1.0


def _some_pixels(mask: np.ndarray) -> np.ndarray:
    pixels = np.flatnonzero(mask)
    if len(pixels) <= MOST_POINTS:
        return pixels
    return np.sort(np.random.default_rng(0).choice(pixels, MOST_POINTS, replace=False))
