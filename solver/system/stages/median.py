from functools import cache
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from pydantic import ConfigDict, Field

from solver.system.stages import Stage, Surrogate, identity

if TYPE_CHECKING:
    from torch import Tensor

BLOCK_VALUES = 500_000
"""Images are filtered a few at a time, so that all their shifted copies stay in the processor's cache."""


class Median(Stage):
    """Replace each value by the median of a square around it, channel by channel. Edges are repeated."""

    model_config = ConfigDict(title="Median filter")

    kind: Literal["median"] = "median"
    size: int = Field(
        3,
        ge=1,
        le=15,
        title="Size",
        description="The square's side, in pixels. An even size takes the greater of the two middle values.",
    )

    def apply(self, images: np.ndarray) -> np.ndarray:
        return medians(np.pad(images, [(0, 0), (0, 0), *[margins(self.size)] * 2], mode="edge"), self.size)

    def differentiable(self, images: "Tensor") -> "Tensor":
        from solver.system.derivatives.median import median

        return median(images, self.size)

    def surrogates(self) -> dict[str, Surrogate]:
        return {"smooth": self._box_blur, "identity": identity}

    def _box_blur(self, images: "Tensor") -> "Tensor":
        from solver.system.derivatives.median import box_blur

        return box_blur(images, self.size)

    def describe(self) -> str:
        return f"a {self.size}x{self.size} median filter"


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
