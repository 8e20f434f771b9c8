"""Reading an image at positions between its pixels.

Only elementwise arithmetic is used, so an image comes out bit for bit the same alone or in a batch. The referee
relies on that when it renders a candidate again.
"""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache

import numpy as np

SMALL_PICTURE = 64 * 64
"""Up to this many pixels, finding the neighbours costs more than reading them, and keeping them costs little."""

Taps = list[tuple[np.ndarray, np.ndarray]]
"""For each neighbour of some positions, its index and its weight."""


class Interpolation(StrEnum):
    NEAREST = "nearest"
    BILINEAR = "bilinear"
    BICUBIC = "bicubic"


class Padding(StrEnum):
    CONSTANT = "constant"
    EDGE = "edge"
    REFLECT = "reflect"


@dataclass(frozen=True)
class Sampler:
    interpolation: Interpolation = Interpolation.BILINEAR
    padding: Padding = Padding.CONSTANT
    fill: float = 0.0

    def warp(self, images: np.ndarray, linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
        """Each pixel of images [N, C, H, W], at p = (down, right) from the centre, reads `linear @ p + shift`."""
        if linear[0, 1] or linear[1, 0]:
            return self._read_obliquely(images, linear, shift)
        for axis in (0, 1):
            taps = _straight_taps(self, images.shape[axis + 2], float(linear[axis, axis]), float(shift[axis]))
            images = self._blend(images, taps, axis + 2)
        return np.clip(images, 0, 1, out=images)

    def pad(self, images: np.ndarray, margin: int) -> np.ndarray:
        widths = [(0, 0), (0, 0), (margin, margin), (margin, margin)]
        if self.padding is Padding.CONSTANT:
            return np.pad(images, widths, constant_values=self.fill)
        return (
            np.pad(images, widths, "edge")
            if self.padding is Padding.EDGE
            else np.pad(images, widths, "symmetric")
        )

    def taps(self, positions: np.ndarray, size: int) -> Taps:
        """A neighbour that lies in constant padding has no weight."""
        neighbours = _neighbours(positions, self.interpolation)
        if self.padding is Padding.REFLECT:
            folded = [(index % (2 * size), weight) for index, weight in neighbours]
            return [(np.minimum(index, 2 * size - 1 - index), weight) for index, weight in folded]
        if self.padding is Padding.CONSTANT:
            neighbours = [(index, weight * ((index >= 0) & (index < size))) for index, weight in neighbours]
        return [(np.minimum(np.maximum(index, 0), size - 1), weight) for index, weight in neighbours]

    def _read_obliquely(self, images: np.ndarray, linear: np.ndarray, shift: np.ndarray) -> np.ndarray:
        find = _remembered_taps if math.prod(images.shape[2:]) <= SMALL_PICTURE else _oblique_taps
        taps = find(self, images.shape[2:], tuple(map(tuple, linear.tolist())), tuple(shift.tolist()))
        blended = self._blend(images.reshape(*images.shape[:2], -1), taps, axis=2)
        return np.clip(blended, 0, 1, out=blended).reshape(images.shape)

    def _blend(self, values: np.ndarray, taps: Taps, axis: int) -> np.ndarray:
        along = (-1, *[1] * (values.ndim - axis - 1))
        result = np.zeros(values.shape, np.float32)
        for index, weight in taps:
            result += values.take(index, axis) * weight.reshape(along)
        if self.fill:
            result += (self.fill * (1 - np.sum([weight for _, weight in taps], axis=0))).reshape(along)
        return result


@lru_cache(maxsize=1024)
def _straight_taps(sampler: Sampler, size: int, stretch: float, shift: float) -> Taps:
    taps = sampler.taps(stretch * _from_centre(size) + shift + (size - 1) / 2, size)
    return [(index, weight) for index, weight in taps if weight.any()]


def _oblique_taps(
    sampler: Sampler, sizes: tuple[int, ...], linear: tuple[tuple[float, ...], ...], shift: tuple[float, ...]
) -> Taps:
    down, right = _from_centre(sizes[0])[:, None], _from_centre(sizes[1])
    rows, columns = (
        sampler.taps((by_down * down + (by_right * right + offset + (size - 1) / 2)).ravel(), size)
        for (by_down, by_right), offset, size in zip(linear, shift, sizes, strict=True)
    )
    return [(row * sizes[1] + column, tall * wide) for row, tall in rows for column, wide in columns]


_remembered_taps = lru_cache(maxsize=128)(_oblique_taps)


def _from_centre(size: int) -> np.ndarray:
    return np.arange(size) - (size - 1) / 2


def _neighbours(positions: np.ndarray, interpolation: Interpolation) -> Taps:
    if interpolation is Interpolation.NEAREST:
        return [(np.floor(positions + 0.5).astype(np.intp), np.ones(len(positions), np.float32))]
    floor = np.floor(positions)
    before, past = floor.astype(np.intp), (positions - floor).astype(np.float32)
    short = 1 - past
    if interpolation is Interpolation.BILINEAR:
        return [(before, short), (before + 1, past)]
    # Cubic convolution with a = -1, the kernel with which Pillow rotates and shears.
    bulge = past * short
    weights = [-bulge * short, short + bulge * short, past + bulge * past, -bulge * past]
    return [(before + step, weight) for step, weight in enumerate(weights, -1)]
