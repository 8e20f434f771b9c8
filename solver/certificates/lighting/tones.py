"""What brightness and contrast can do to an image within one cell of their parameters.

Equal pixels stay equal, so each distinct value, or tone, is followed once, in two ways. Its range comes from doing
the transform's own float32 operations on the ends, since each is monotone. Its track comes from the real formula,
widened by what float32 can lose.
"""

import itertools
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from solver.certificate_format.cover import Cell
from solver.certificates.lighting.tracks import Tracks

TOP_LEVEL = np.float32(255)
SINGLE_ERROR = 3 * 2.0**-24
"""Three float32 roundings of a number up to 1. A step with parameter p loses less than this times 1 + 2|p|."""
MOST_CHOICES = 4
"""A cell's images are listed only if there are at most two to this power."""


@dataclass(frozen=True)
class Tones:
    lower: np.ndarray
    upper: np.ndarray
    """Float32 [tones], like `lower`."""
    tracks: Tracks
    kin: np.ndarray
    """Tones with the same number are equal at every point of the cell."""


@dataclass(frozen=True)
class Brightening:
    """x + amount"""

    low: float
    high: float

    def ends(
        self, tones: Tones, low: float, high: float, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return tones.lower + np.float32(low), tones.upper + np.float32(high)

    def tracks(self, values: Tracks, amount: Tracks, counts: np.ndarray) -> Tracks:
        return values.plus(amount)


@dataclass(frozen=True)
class Stretching:
    """x * factor + centre * (1 - factor), for a factor that is not negative. With no centre, about the mean."""

    low: float
    high: float
    centre: float | None

    def ends(
        self, tones: Tones, low: float, high: float, counts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        offsets = np.outer(self._centres(tones, counts), [1 - low, 1 - high]).astype(np.float32)
        return tones.lower * np.float32(low) + offsets.min(), tones.upper * np.float32(high) + offsets.max()

    def tracks(self, values: Tracks, factor: Tracks, counts: np.ndarray) -> Tracks:
        if self.centre is None:
            centre = values.mean(counts).widened(_error_of_mean(counts))
        else:
            centre = Tracks.flat(np.array([self.centre]), np.array([self.centre]), values.slopes.shape[1])
        return values.plus(centre, sign=-1).times(factor).plus(centre)

    def _centres(self, tones: Tones, counts: np.ndarray) -> list[float]:
        if self.centre is not None:
            return [self.centre]
        shares, error = counts / counts.sum(), _error_of_mean(counts)
        return [shares @ tones.lower - error, shares @ tones.upper + error]


Change = Brightening | Stretching


@dataclass(frozen=True)
class Relighting:
    """A float32 original on 0..1, put through `changes` and clipped after each."""

    original: np.ndarray
    changes: tuple[Change, ...]
    is_rounded: bool
    """Whether it is then rounded to 8 bits."""

    @property
    def whole(self) -> Cell:
        return Cell(*np.array([(change.low, change.high) for change in self.changes], np.float64).T)

    @property
    def tone_of_pixel(self) -> np.ndarray:
        return self._distinct[1]

    def tones(self, cell: Cell) -> Tones:
        values = self._distinct[0]
        tones = Tones(values, values, Tracks.flat(values, values, len(self.changes)), np.arange(len(values)))
        for axis in range(len(self.changes)):
            tones = self._changed(tones, cell, axis)
        return _rounded(tones) if self.is_rounded else tones

    def listed(self, tones: Tones) -> np.ndarray | None:
        """[images, tones], among which are all that the cell gives. None if they are too many."""
        varies = tones.lower < tones.upper
        if varies.any() and not (
            self.is_rounded and (_levels(tones.upper) - _levels(tones.lower) <= 1).all()
        ):
            return None
        # Kin whose two possible levels are the same are both low or both high.
        keys = np.stack([tones.kin, _levels(tones.lower)], axis=1)
        choices, choice_of = np.unique(keys[varies], axis=0, return_inverse=True)
        if len(choices) > MOST_CHOICES:
            return None
        is_high = np.zeros((2 ** len(choices), len(varies)), bool)
        for image, picks in enumerate(itertools.product((False, True), repeat=len(choices))):
            is_high[image, varies] = np.array(picks, bool)[choice_of.ravel()]
        return np.where(is_high, tones.upper, tones.lower)

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.unique(self.original.ravel(), return_inverse=True, return_counts=True)

    def _changed(self, tones: Tones, cell: Cell, axis: int) -> Tones:
        change, counts = self.changes[axis], self._distinct[2]
        parameter = Tracks.parameter(cell.lower, cell.upper, axis)
        tracks = change.tracks(tones.tracks, parameter, counts)
        tracks = tracks.widened(SINGLE_ERROR * (1 + 2 * parameter.size)).clipped()
        ends = change.ends(tones, cell.lower[axis], cell.upper[axis], counts)
        # A float32 between two numbers is also between the float32s nearest to them.
        lower = np.maximum(ends[0], tracks.ends()[0]).clip(0, 1).astype(np.float32)
        upper = np.minimum(ends[1], tracks.ends()[1]).clip(0, 1).astype(np.float32)
        black, white = -1 - 2 * axis, -2 - 2 * axis
        kin = np.where(upper == 0, black, np.where(lower == 1, white, tones.kin))
        return Tones(lower, upper, tracks.or_flat(lower, upper), kin)


def _error_of_mean(counts: np.ndarray) -> float:
    """Between two float64 means of the same values on 0..1, summed in any order."""
    return 4 * (float(counts.sum()) + 2) * 2.0**-53


def _levels(values: np.ndarray) -> np.ndarray:
    return np.rint(values * TOP_LEVEL)


def _rounded(tones: Tones) -> Tones:
    lower, upper = _levels(tones.lower) / TOP_LEVEL, _levels(tones.upper) / TOP_LEVEL
    tracks = tones.tracks.widened(0.5 / float(TOP_LEVEL) + SINGLE_ERROR)
    return replace(tones, lower=lower, upper=upper, tracks=tracks.or_flat(lower, upper))
