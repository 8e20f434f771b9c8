"""An array in a file, known by its header. Its values are read a part at a time, or after a check of their size."""

import math
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

import numpy as np

from solver.datasets.sources import BLOCK_BYTES
from solver.errors import InputError
from solver.limits import limits_in_force

NUMBERS = "biuf"


@dataclass(frozen=True)
class Stored(ABC):
    shape: tuple[int, ...]
    dtype: np.dtype

    @property
    def size_in_bytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def whole(self) -> np.ndarray:
        # An empty array, or one of empty strings, can still promise a length that no list could hold.
        size = math.prod(filter(None, self.shape)) * max(1, self.dtype.itemsize)
        limits_in_force().require("tensor_bytes", size, "The size in bytes of an array that is read whole")
        return self._whole()

    def parts(self, axis: int, length: int) -> Iterator[np.ndarray]:
        """Runs of `length` along `axis`, which is 0 or -1, with that axis moved to the front."""
        values = np.moveaxis(self.whole(), axis, 0)
        return (values[start : start + length] for start in range(0, len(values), length))

    @abstractmethod
    def _whole(self) -> np.ndarray: ...


@dataclass(frozen=True)
class Deferred(Stored):
    """An array that can only be had whole."""

    load: Callable[[], np.ndarray]

    def _whole(self) -> np.ndarray:
        return self.load()


@dataclass(frozen=True)
class Streamed(Stored):
    open: Callable[[], AbstractContextManager[IO[bytes]]]
    """Gives a stream that stands at the first value."""
    is_column_major: bool = False

    def parts(self, axis: int, length: int) -> Iterator[np.ndarray]:
        if self.is_column_major != (axis == -1):
            yield from self._across(axis, length)
            return
        count, *rest = self._laid_out
        with self.open() as file:
            for start in range(0, count, length):
                values = self._next(file, (min(length, count - start), *rest))
                yield np.moveaxis(values.T, -1, 0) if self.is_column_major else values

    @property
    def _laid_out(self) -> tuple[int, ...]:
        return self.shape[::-1] if self.is_column_major else self.shape

    def _whole(self) -> np.ndarray:
        with self.open() as file:
            values = self._next(file, self._laid_out)
        return values.T if self.is_column_major else values

    def _next(self, file: IO[bytes], shape: tuple[int, ...]) -> np.ndarray:
        content = bytearray()
        for block in self._blocks(file, math.prod(shape) * self.dtype.itemsize):
            content += block
        return np.ndarray(shape, self.dtype, content)

    def _across(self, axis: int, length: int) -> Iterator[np.ndarray]:
        """Each example is spread over the whole file, so it is unpacked to disk and mapped."""
        with tempfile.TemporaryFile() as copy:
            with self.open() as file:
                copy.writelines(self._blocks(file, self.size_in_bytes))
            copy.flush()
            mapped = np.memmap(copy, self.dtype, "r", shape=self._laid_out)
            values = np.moveaxis(mapped.T if self.is_column_major else mapped, axis, 0)
            for start in range(0, len(values), length):
                yield np.array(values[start : start + length])

    def _blocks(self, file: IO[bytes], size: int) -> Iterator[bytes]:
        while size:
            if not (block := file.read(min(size, BLOCK_BYTES))):
                raise InputError(
                    f"The header promises {self.size_in_bytes:,} bytes of values, but the file is cut short. "
                    "Copy or download it again."
                )
            size -= len(block)
            yield block


def held(array: np.ndarray) -> Stored:
    return _Held(array.shape, array.dtype, lambda: array)


class _Held(Deferred):
    def whole(self) -> np.ndarray:
        """It is in memory already, so no limit applies."""
        return self.load()


def unreadable(shape: tuple[int, ...], why: str) -> Stored:
    """An array that is only a fault if it turns out to be needed."""

    def refuse() -> np.ndarray:
        raise InputError(why)

    return Deferred(shape, np.dtype(object), refuse)
