"""Labelled images or texts in the one layout that the rest of the code uses."""

from dataclasses import dataclass, field

import numpy as np

from solver.datasets.options import Reading
from solver.encoding import from_levels, is_text
from solver.evidence import Case

INPUTS, LABELS = "data.inputs", "data.labels"


@dataclass(frozen=True)
class Dataset:
    pixels: np.ndarray
    """[N, C, H, W]: uint8, or float32 on 0..1. It may be mapped from a file, so read only the rows you need.

    For text it is [N] strings, of dtype object.
    """
    labels: np.ndarray
    """[N] class indexes."""
    class_names: tuple[str, ...] | None = None
    """What `labels` index, if the file gave names. `solver.aligning.aligned` puts them in a model's order."""
    columns: tuple[str, str] | None = None
    """Those of a table that the texts and the labels were just read from."""
    is_numbered: bool = False
    """Whether the file itself gave `class_names` their order. If not, it is the alphabet's and means nothing."""
    notes: tuple[str, ...] = ()
    """Plain sentences on what was understood, converted or ignored, when the files were just read."""
    reading: Reading = field(default_factory=Reading)
    """The keys that read the same files in the same way again, without the model."""

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def is_text(self) -> bool:
        return is_text(self.pixels)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.pixels.shape[1:]

    def stored(self, indexes: list[int]) -> np.ndarray:
        return np.asarray(self.pixels[indexes])

    def images(self, indexes: list[int]) -> np.ndarray:
        """Float32 images on 0..1, or texts."""
        pixels = self.stored(indexes)
        return from_levels(pixels) if pixels.dtype == np.uint8 else pixels

    def cases(self, indexes: list[int]) -> list[Case]:
        images = self.images(indexes)
        return [Case(index, int(self.labels[index]), images[row, ...]) for row, index in enumerate(indexes)]
