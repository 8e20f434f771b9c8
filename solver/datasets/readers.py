"""What the reader of each format of images is given, and what it gives back."""

import math
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from solver.datasets.dataset import Dataset
from solver.datasets.options import Reading
from solver.datasets.sources import Source
from solver.errors import InputError
from solver.limits import limits_in_force

CHUNK_VALUES = 2**19


@dataclass
class Request:
    reading: Reading = field(default_factory=Reading)
    labels: Source | None = None
    """A file of labels. It is read for a reader that gives none, as it must unless it read this file itself."""
    model_shape: tuple[int, ...] | None = None
    """The model's input shape, if it is known. It may be flat, or have channels last."""
    notes: list[str] = field(default_factory=list)
    open_files: ExitStack = field(default_factory=ExitStack)
    """Closed once everything is read."""
    split: str = ""
    """That of the images, if their array's name gives one. The labels must be of the same."""
    is_one_hot: bool = False
    """If so, there is no doubt where the labels start counting."""

    def note(self, sentence: str) -> None:
        """Say what was understood, converted or ignored."""
        if sentence not in self.notes:
            self.notes.append(sentence)

    def settle(self, **keys: object) -> None:
        """Record a choice that came from the model, so that the files can be read alike without it."""
        self.reading = self.reading.model_copy(update=keys)

    @property
    def wanted_shape(self) -> tuple[int, ...] | None:
        """[C, H, W], from `data.image_shape` or else the model."""
        shape = self.reading.shape or self.model_shape or ()
        if len(shape) != 3 or not all(shape):
            return None
        if shape[0] in (1, 3):
            return tuple(shape)
        return (shape[2], *shape[:2]) if shape[2] in (1, 3) else None


@dataclass(frozen=True)
class Chunk:
    pixels: np.ndarray
    """[n, C, H, W], with the same C, H and W in every chunk. C is 1 or 3, or 2 or 4 with alpha last."""
    labels: np.ndarray | None = None
    """[n] numbers or strings, or one-hot rows. Strings such as "3" count as numbers."""


@dataclass(frozen=True)
class Examples:
    chunks: Iterable[Chunk]
    """Read once, in order. Keep each near `chunk_length`, since that is what bounds the memory."""
    class_names: tuple[str, ...] | None = None
    """If the labels are numbers and the file names them."""
    is_scaled: bool = False
    """Whether each chunk's type tells its scale: 255 for uint8, 65535 for uint16 and 1 for floats."""
    may_count_from_one: bool = False
    """Whether labels in this format often do."""
    count: int | None = None
    """If the header gives it, and the chunks have no labels."""
    labels: np.ndarray | None = None
    """For all the examples, where the chunks have none."""


class Reader(Protocol):
    """A module, listed in `loading.READERS`. An InputError with no place is put at `data.inputs`."""

    def recognises(self, source: Source) -> bool: ...

    def read(self, source: Source, request: Request) -> Examples | Dataset:
        """A data set is one of texts."""


@contextmanager
def faults_at(place: str) -> Iterator[None]:
    """For errors that name no place of their own."""
    try:
        yield
    except InputError as error:
        error.place = error.place or place
        raise


def chunk_length(shape: tuple[int, ...]) -> int:
    """How many examples of this shape make a chunk."""
    return max(1, CHUNK_VALUES // max(1, math.prod(shape)))


def require_room(count: int, shape: tuple[int, ...], value_bytes: int = 1) -> None:
    """Call it with what a header promises, before anything is expanded. `shape` is [C, H, W]."""
    limits = limits_in_force()
    limits.require("pixels", math.prod(shape[-2:]), "The number of pixels in one image")
    size = count * math.prod(shape) * value_bytes
    limits.require("unpacked_bytes", size, "The images' size in bytes, once unpacked,")
