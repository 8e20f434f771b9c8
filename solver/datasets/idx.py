"""The IDX format of MNIST: two zero bytes, a type code, the number of axes, each axis's size, then the values."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import numpy as np

from solver.datasets.sources import Source
from solver.datasets.stored import Stored, Streamed
from solver.errors import InputError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(start: bytes) -> bool:
    return len(start) >= 4 and start[:2] == b"\0\0" and start[2] in TYPES and 1 <= start[3] <= 4


def idx_array(source: Source) -> Stored:
    dtype, axes = np.dtype(TYPES[source.head[2]]), source.head[3]
    header = 4 + 4 * axes
    if len(source.head) < header:
        raise InputError("The IDX file ends inside its header. Copy or download it again.")
    shape = tuple(np.frombuffer(source.head, ">u4", axes, offset=4).tolist())
    return Streamed(shape, dtype, partial(values_after, source, header))


@contextmanager
def values_after(source: Source, header: int) -> Iterator[IO[bytes]]:
    """Reading past the last value is also what makes gzip and zip test their checksums."""
    with source.open() as file:
        file.read(header)
        yield file
        if file.read(1):
            raise InputError("The file holds more than its header promises. Save one array in it, afresh.")
