"""NumPy's NPY and NPZ files. Pickled arrays are never loaded, since they can run code."""

import io
import tokenize
import warnings
import zipfile
import zlib
from functools import partial

import numpy as np

from solver.archives import open_archive
from solver.datasets.idx import values_after
from solver.datasets.sources import Member, Source
from solver.datasets.stored import Stored, Streamed, unreadable
from solver.errors import InputError
from solver.limits import limits_in_force

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError, tokenize.TokenError)
NPY = b"\x93NUMPY"
MOST_AXES = 32
PICKLED = (
    "The file holds pickled objects, which can run code. Save plain arrays: "
    "`labels.astype(str)` for names, and images of one size."
)


def is_numpy(content: bytes) -> bool:
    return content.startswith((b"PK", NPY))


def read_numpy(content: bytes) -> dict[str, np.ndarray]:
    """The file's arrays by name, read whole. The one array of an NPY file has the name ""."""
    if not content.startswith(b"PK"):
        return {"": npy_array(Source(content)).whole()}
    with open_archive(content) as archive:
        members = {name.removesuffix(".npy"): Member(content, archive, name) for name in archive.names}
        arrays = {name: npy_array(member) for name, member in members.items() if member.head.startswith(NPY)}
        size = sum(array.size_in_bytes for array in arrays.values())
        limits_in_force().require("tensor_bytes", size, "The size in bytes of the file's arrays")
        return {name: array.whole() for name, array in arrays.items()}


def npy_array(source: Source) -> Stored:
    header = io.BytesIO(source.head)
    try:
        shape, is_column_major, dtype = _header(header)
    except (ValueError, TypeError, IndexError, OverflowError, MemoryError, *DAMAGE):
        raise InputError("The NumPy file is damaged or cut short. Save or copy it again.") from None
    if dtype.hasobject:
        return unreadable(shape, PICKLED)
    return Streamed(shape, dtype, partial(values_after, source, header.tell()), is_column_major)


def _header(file: io.BytesIO) -> tuple[tuple[int, ...], bool, np.dtype]:
    is_first_version = np.lib.format.read_magic(file) == (1, 0)
    read = np.lib.format.read_array_header_1_0 if is_first_version else np.lib.format.read_array_header_2_0
    with warnings.catch_warnings(action="ignore"):  # about files from Python 2, which are read all the same
        shape, is_column_major, dtype = read(file)
    if min(shape, default=0) < 0 or len(shape) > MOST_AXES or dtype.shape:
        raise ValueError("no array has this shape")
    return tuple(map(int, shape)), is_column_major, dtype
