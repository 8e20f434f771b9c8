"""The median of each square of an image, by a selection network. The stage and its derivative share it."""

from functools import cache
from typing import Any

import numpy as np

BLOCK_VALUES = 500_000
"""Images are filtered a few at a time, so that all their shifted copies stay in the processor's cache."""


def margins(size: int) -> tuple[int, int]:
    """How far a square reaches before and after its pixel, as in scipy."""
    return size // 2, (size - 1) // 2


def windows(padded: Any, size: int) -> list[Any]:
    """For each place in the square, a view [N, C, H, W] of an array or a tensor."""
    height, width = (side - size + 1 for side in padded.shape[2:])
    return [padded[..., top : top + height, left : left + width] for top, left in np.ndindex(size, size)]


def medians(padded: np.ndarray, size: int) -> np.ndarray:
    step = max(1, BLOCK_VALUES // (size**2 * int(np.prod(padded.shape[1:]))))
    starts = range(0, max(len(padded), 1), step)
    return np.concatenate([_middle(windows(padded[at : at + step], size)) for at in starts])


def _middle(values: list[np.ndarray]) -> np.ndarray:
    values = [np.ascontiguousarray(value) for value in values]
    for low, high in _selection_network(len(values)):
        pair = values[low], values[high]
        values[low], values[high] = np.minimum(*pair), np.maximum(*pair)
    return values[len(values) // 2]


@cache
def _selection_network(count: int) -> list[tuple[int, int]]:
    """The comparisons of a sorting network that the middle value depends on."""
    needed, kept = {count // 2}, []
    for pair in reversed(_sorting_network(count)):
        if needed.intersection(pair):
            needed.update(pair)
            kept.append(pair)
    return kept[::-1]


def _sorting_network(count: int) -> list[tuple[int, int]]:
    """Batcher's odd-even merge sort: sorted runs are merged in pairs, over ever smaller gaps."""
    powers = [2**exponent for exponent in range((count - 1).bit_length())]
    return [
        (low, low + gap)
        for run in powers
        for gap in reversed(powers[: run.bit_length()])
        for start in range(gap % run, count - gap, 2 * gap)
        for low in range(start, min(start + gap, count - gap))
        if low // (2 * run) == (low + gap) // (2 * run)
    ]
