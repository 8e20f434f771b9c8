"""The images that a cell of parameters can give. Lighting treats equal values alike, so each is followed once."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from solver.encoding import TOP_LEVEL, Encoding, to_levels
from solver.verify.box import Box
from solver.verify.lighting.forms import Form
from solver.verify.lighting.steps import FLOAT32_ERROR, Step

_LEAST_SWAY = 0.01  # of a parameter's width, so that one with no slope at a cell's centre is still cut


@dataclass(frozen=True)
class Shades:
    """What becomes of each tone in each of N cells, as the encoding holds it."""

    ranges: Box
    """[N, tones]"""
    form: Form
    kin: np.ndarray
    """[N, tones]: tones with the same number are equal throughout the cell."""
    sway: np.ndarray
    """[N, axes]: about how far each parameter moves a pixel."""
    is_whole: bool
    """Whether the values are 8-bit levels."""

    @classmethod
    def exactly(cls, tables: np.ndarray) -> "Shades":
        ranges = Box(tables, tables)
        return cls(ranges, Form.within(ranges, 0), np.indices(tables.shape)[1], tables[:, :0], is_whole=False)

    def __getitem__(self, cells: Any) -> "Shades":
        return Shades(self.ranges[cells], self.form[cells], self.kin[cells], self.sway[cells], self.is_whole)

    def choices(self) -> float:
        """For one cell: how many kin may take either of two levels. Infinite if any may take more values."""
        gaps = to_levels(self.ranges.upper).astype(int) - to_levels(self.ranges.lower)
        is_countable = gaps.max() <= 1 if self.is_whole else not self.ranges.radius.any()
        return self._undecided()[1].max(initial=-1) + 1 if is_countable else math.inf

    def listed(self) -> np.ndarray:
        """For one cell with few `choices`: [images, tones], among which are all of the cell's."""
        tones, choice = self._undecided()
        picks = np.array(list(itertools.product((False, True), repeat=int(self.choices()))), dtype=bool)
        is_upper = np.zeros((len(picks), self.kin.shape[1]), dtype=bool)
        is_upper[:, tones] = picks[:, choice]
        return np.where(is_upper, self.ranges.upper, self.ranges.lower)

    def _undecided(self) -> tuple[np.ndarray, np.ndarray]:
        """The tones that vary, and a number for each. Those that share one are both low or both high."""
        tones = np.flatnonzero(self.ranges.radius[0])
        keys = self.kin[0, tones] * (TOP_LEVEL + 1) + to_levels(self.ranges.lower[0, tones])
        return tones, np.unique(keys, return_inverse=True)[1]


class Lighting:
    """A float32 original on 0..1, put through `steps`, clipped after each, and then encoded.

    `render` is the caller's own way to do that, from parameters [axes].
    """

    def __init__(
        self,
        original: np.ndarray,
        steps: Sequence[Step],
        encoding: Encoding,
        render: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.steps, self.encoding, self.render = steps, encoding, render
        self.values, self.tones, self.counts = np.unique(
            original.ravel(), return_inverse=True, return_counts=True
        )
        self.whole = Box(*np.array([(step.low, step.high) for step in steps], dtype=np.float64).T)

    def over(self, cells: Box) -> Shades:
        """From parameters [N, axes]."""
        start = np.tile(self.values, (len(cells), 1))
        ranges, kin = Box(start, start), np.indices(start.shape)[1]
        form = Form.within(_double(ranges), len(self.steps))
        for axis, step in enumerate(self.steps):
            form = step.form(form, Form.parameter(cells, axis), self.counts).clipped()
            ranges = step.ranges(ranges, cells[:, [axis]], self.counts).intersect(form.range)
            ranges = _clipped_single(ranges)
            form = form.or_within(_double(ranges))
            kin = _joined(kin, ranges, len(self.values) + 2 * axis)
        sway = self.counts @ np.abs(form.slopes) / len(self.tones) + _LEAST_SWAY * cells.radius
        return self._encoded(ranges, form, kin, sway)

    def _encoded(self, ranges: Box, form: Form, kin: np.ndarray, sway: np.ndarray) -> Shades:
        is_whole = self.encoding is Encoding.UINT8
        ranges = _double(Box(self.encoding.round(ranges.lower), self.encoding.round(ranges.upper)))
        form = form.widened(0.5 / TOP_LEVEL + FLOAT32_ERROR) if is_whole else form
        return Shades(ranges, form.or_within(ranges), kin, sway, is_whole)


def _clipped_single(ranges: Box) -> Box:
    """Rounding is monotone, so ends that are rounded to the nearest still hold every float32 between them."""
    return Box(*(np.clip(end, 0, 1).astype(np.float32) for end in (ranges.lower, ranges.upper)))


def _double(ranges: Box) -> Box:
    return Box(ranges.lower.astype(np.float64), ranges.upper.astype(np.float64))


def _joined(kin: np.ndarray, ranges: Box, unused: int) -> np.ndarray:
    """Tones that one step clips to the same end are equal ever after."""
    return np.where(ranges.upper == 0, unused, np.where(ranges.lower == 1, unused + 1, kin))
