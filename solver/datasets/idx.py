"""The IDX format of MNIST: two zero bytes, a type code, the number of axes, each axis's size, then the values."""

import math

import numpy as np

from solver.errors import InputError

TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(content: bytes) -> bool:
    return len(content) >= 4 and content[:2] == b"\0\0" and content[2] in TYPES and 1 <= content[3] <= 4


def read_idx(content: bytes) -> np.ndarray:
    dtype, axes = np.dtype(TYPES[content[2]]), content[3]
    header = 4 + 4 * axes
    if len(content) < header:
        raise InputError("The IDX file ends inside its header. Copy or download it again.")
    shape = np.frombuffer(content, ">u4", axes, offset=4).tolist()
    expected, actual = math.prod(shape) * dtype.itemsize, len(content) - header
    if actual != expected:
        raise InputError(
            f"The IDX header promises {expected:,} bytes of values but {actual:,} follow. Copy or download it again."
        )
    return np.frombuffer(content, dtype, offset=header).reshape(shape)
