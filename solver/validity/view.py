"""How much of an object can still be seen in changed images."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from solver.threats import Parameters, Threat
from solver.threats.semantic import Semantic

OBJECT_POINTS, BACKGROUND_POINTS = 2048, 128
"""A larger object or background is followed at this many of its pixels, drawn with a fixed seed."""
FLAT = 2.5 / 255
"""An image is blank when no channel spans more than this."""
OVERWRITTEN = 0.25
"""A pixel is overwritten when it changes by this share of the object's distance from its background."""


@dataclass(frozen=True)
class Views:
    """One number for each changed image."""

    shares: np.ndarray
    """Of the object, in view."""
    contrasts: np.ndarray
    """The share that survives, at the points still in view. An object that shrinks loses it in proportion."""


@dataclass(frozen=True)
class Scene:
    """An original, with points on its object and on its background."""

    original: np.ndarray
    mask: np.ndarray
    points: np.ndarray
    """[2, 1, P], as (down, right) from the centre."""
    on_object: np.ndarray
    """[P]"""

    @classmethod
    def of(cls, original: np.ndarray, mask: np.ndarray) -> Self:
        pixels = np.concatenate([_some_pixels(mask, OBJECT_POINTS), _some_pixels(~mask, BACKGROUND_POINTS)])
        points = np.stack(np.unravel_index(pixels, mask.shape)) - (np.array(mask.shape)[:, None] - 1) / 2
        return cls(original, mask, points[:, None], mask.ravel()[pixels])

    def views(self, threat: Threat, parameters: list[Parameters], images: np.ndarray) -> Views:
        if isinstance(threat, Semantic) and all(parameters):
            points = threat.follow(self.original.shape, self.points[:, 0], parameters)
            return Views(
                np.isfinite(points[0][:, self.on_object]).mean(axis=1), self._contrasts(images, points)
            )
        unmoved = np.repeat(self.points, len(images), axis=1)
        return Views(self._untouched_shares(images), self._contrasts(images, unmoved))

    def _contrasts(self, images: np.ndarray, points: np.ndarray) -> np.ndarray:
        """A least-squares slope: how far the object's points [2, N, P] stand from the background, against before."""
        seen = np.isfinite(points[0])
        points, inside, outside = np.where(seen, points, 0), seen & self.on_object, seen & ~self.on_object
        background = np.where(outside.any(axis=1, keepdims=True), outside, inside)
        before = _departures(_read(self.original[None], self.points), inside, background)
        after = _departures(_read(images, points), inside, background)
        slopes = _products(before, after) / np.maximum(_products(before, before), FLAT**2)
        return slopes * _shrinkage(self.points, points, inside)

    def _untouched_shares(self, images: np.ndarray) -> np.ndarray:
        """Marks on the background count against it too, since one added stroke can make another digit."""
        background = np.median(self.original[:, self.mask if self.mask.all() else ~self.mask], axis=1)
        standing_out = np.abs(self.original[:, self.mask] - background[:, None]).max(axis=0).mean()
        overwritten = np.abs(images - self.original).max(axis=1) > OVERWRITTEN * standing_out
        return np.maximum(0, 1 - overwritten.sum(axis=(1, 2)) / self.mask.sum())


def are_blank(images: np.ndarray) -> np.ndarray:
    return np.ptp(images, axis=(2, 3)).max(axis=1) <= FLAT


def _read(images: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[C, N, P]: each image at the pixels nearest to its own points [2, N, P]."""
    rows, columns = (
        np.clip(np.rint(places + (size - 1) / 2), 0, size - 1).astype(np.intp)
        for places, size in zip(points, images.shape[2:], strict=True)
    )
    return images.swapaxes(0, 1)[:, np.arange(len(images))[:, None], rows, columns].astype(np.float64)


def _departures(values: np.ndarray, inside: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Values [K, N, P] less their mean over the points in `reference` [N, P], and zero unless `inside`."""
    counts = np.maximum(reference.sum(axis=1, keepdims=True), 1)
    return (values - (values * reference).sum(axis=2, keepdims=True) / counts) * inside


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first * second).sum(axis=2).sum(axis=0)


def _shrinkage(before: np.ndarray, after: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """How widely the points are spread, against before, up to 1."""
    was, now = (_departures(points, inside, inside) for points in (before, after))
    spread_was, spread_now = _products(was, was), _products(now, now)
    return np.sqrt(np.divide(spread_now, spread_was, out=np.ones(len(inside)), where=spread_now < spread_was))


def _some_pixels(mask: np.ndarray, most: int) -> np.ndarray:
    pixels = np.flatnonzero(mask)
    return (
        pixels
        if len(pixels) <= most
        else np.sort(np.random.default_rng(0).choice(pixels, most, replace=False))
    )
