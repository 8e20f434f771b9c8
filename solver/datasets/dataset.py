"""Labelled images or texts in the one layout that the rest of the code uses."""

from dataclasses import dataclass, field

import numpy as np

from solver.datasets.options import Reading
from solver.encoding import from_levels, is_text
from solver.errors import InputError
from solver.evidence import Case

INPUTS, LABELS = "data.inputs", "data.labels"
CHANNEL_COUNTS = (1, 3)


@dataclass(frozen=True)
class Dataset:
    pixels: np.ndarray
    """[N, C, H, W]: uint8, or float32 on 0..1. It may be mapped from a file, so read only the rows you need.

    For text it is [N] strings, of dtype object.
    """
    labels: np.ndarray
    """[N] class indexes."""
    class_names: tuple[str, ...] | None = None
    """What `labels` index, if the file gave names. `solver.fit.aligned` puts them in a model's order."""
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


def as_dataset(images: np.ndarray, labels: np.ndarray) -> Dataset:
    """Bring arrays as people save them into the one layout. Raises InputError rather than guess."""
    pixels = np.ascontiguousarray(_on_known_scale(_channels_first(np.asarray(images))))
    indexes = _class_indexes(np.asarray(labels))
    if len(indexes) != len(pixels):
        message = (
            f"There are {len(indexes):,} labels for {len(pixels):,} images. Use the labels of these images."
        )
        raise InputError(message, LABELS)
    return Dataset(pixels, indexes)


def _channels_first(images: np.ndarray) -> np.ndarray:
    if images.size == 0:
        raise InputError("The file holds no images.", INPUTS)
    if images.ndim == 3:
        return images[:, None]
    if images.ndim != 4:
        hint = " This looks like the labels file." if images.ndim == 1 else ""
        expected = "Expected images x height x width, with or without an axis for channels"
        raise InputError(f"{expected}, but the array's shape is {images.shape}.{hint}", INPUTS)
    first, last = images.shape[1] in CHANNEL_COUNTS, images.shape[3] in CHANNEL_COUNTS
    if not (first or last):
        raise InputError(
            f"Images need 1 or 3 channels, first or last, but the shape is {images.shape}.", INPUTS
        )
    return images if first else images.transpose(0, 3, 1, 2)


def _on_known_scale(images: np.ndarray) -> np.ndarray:
    if images.dtype == np.uint8:
        return images
    if images.dtype.kind not in "biuf":
        raise InputError(f"The images hold values of type {images.dtype}, not numbers.", INPUTS)
    low, high = float(images.min()), float(images.max())
    if not np.isfinite([low, high]).all():
        raise InputError("The images contain NaN or infinity.", INPUTS)
    if low >= 0 and high <= 1:
        return images.astype(np.float32)
    if low >= 0 and high <= 255 and (images == np.rint(images)).all():
        return images.astype(np.uint8)
    raise InputError(
        f"The values run from {low:.4g} to {high:.4g}, but images must be on 0..1, or whole numbers on 0..255. "
        "If they were normalised, save the raw images and add a normalize stage to the system.",
        INPUTS,
    )


def _class_indexes(labels: np.ndarray) -> np.ndarray:
    if labels.ndim == 2 and 1 in labels.shape:
        labels = labels.ravel()
    if labels.ndim != 1:
        hint = " This looks like the images file." if labels.ndim > 2 else ""
        raise InputError(f"Expected one label for each image, but the shape is {labels.shape}.{hint}", LABELS)
    if labels.dtype.kind not in "biuf" or not (np.isfinite(labels) & (labels == np.rint(labels))).all():
        raise InputError("Labels must be whole numbers that count the model's classes from 0.", LABELS)
    if np.abs(labels.astype(np.float64)).max(initial=0) >= 2**31:
        raise InputError("Some labels are far too large to be class indexes.", LABELS)
    return labels.astype(np.int64)
