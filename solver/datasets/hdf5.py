"""HDF5 files, and MATLAB's of version 7.3, which are HDF5 with every array's axes reversed."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from solver.datasets.mat import DEEPEST, MOST_VARIABLES, NOT_PLAIN, text_rows
from solver.datasets.sources import Source
from solver.datasets.stored import NUMBERS, Deferred, Stored, unreadable
from solver.errors import InputError
from solver.limits import limits_in_force

SIGNATURE, MATLAB_OFFSET = b"\x89HDF\r\n\x1a\n", 512
CACHE_BYTES = 2**26
ELSEWHERE = "An array's values are missing, or kept in another file. Save them in this one."


def is_hdf5(start: bytes) -> bool:
    return start.startswith(SIGNATURE) or is_matlabs(start)


def is_matlabs(start: bytes) -> bool:
    return start.startswith(b"MATLAB") and start[MATLAB_OFFSET:].startswith(SIGNATURE)


def hdf5_arrays(source: Source, stack: ExitStack) -> dict[str, Stored]:
    import h5py  # slow to import, and seldom needed

    if source.is_gzipped:
        raise InputError("The HDF5 file is gzipped. Unpack it first.")
    with _explained():
        file = stack.enter_context(h5py.File(stack.enter_context(source.open_raw()), rdcc_nbytes=CACHE_BYTES))
        found = list(islice(_datasets(file, ""), MOST_VARIABLES + 1))
        if len(found) > MOST_VARIABLES:
            raise InputError("The file has too many arrays. Save only the images and the labels.")
        return {name: _array(each, is_matlabs(source.head)) for name, each in found if each is not None}


@dataclass(frozen=True)
class _Numbers(Stored):
    dataset: Any
    is_reversed: bool

    def parts(self, axis: int, length: int) -> Iterator[np.ndarray]:
        for start in range(0, self.shape[axis], length):
            run = slice(start, start + length)
            yield np.moveaxis(self._read(run if self.is_reversed == (axis == -1) else (..., run)), axis, 0)

    def _whole(self) -> np.ndarray:
        return self._read(())

    def _read(self, where: object) -> np.ndarray:
        with _explained():
            values = np.asarray(self.dataset[where])
        return values.T if self.is_reversed else values


def _datasets(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    """A group is listed too, with None, so that groups which hold each other count towards the limit."""
    import h5py

    for name in group:
        if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        member = group[name]
        yield prefix + name, member if isinstance(member, h5py.Dataset) else None
        if isinstance(member, h5py.Group) and prefix.count(".") < DEEPEST:
            yield from _datasets(member, f"{prefix}{name}.")


def _array(dataset: Any, is_matlab: bool) -> Stored:
    shape = (dataset.shape or ())[:: -1 if is_matlab else 1]
    if not _is_here(dataset):
        return unreadable(shape, ELSEWHERE)
    kind = _matlab_class(dataset) if is_matlab else ""
    if kind in ("char", "cell") or dataset.dtype.kind in "OS":
        return Deferred(shape, np.dtype(object), partial(_texts, dataset, kind))
    is_opaque = "MATLAB_object_decode" in dataset.attrs or "MATLAB_empty" in dataset.attrs
    if is_opaque or dataset.dtype.kind not in NUMBERS:
        return unreadable(shape, NOT_PLAIN)
    return _Numbers(shape, dataset.dtype, dataset, is_matlab)


def _matlab_class(dataset: Any) -> str:
    kind = dataset.attrs.get("MATLAB_class", b"")
    return kind.decode() if isinstance(kind, bytes) else str(kind)


def _is_here(dataset: Any) -> bool:
    """HDF5 can keep values in another file, and gives zeros for parts that were never written."""
    if dataset.external or dataset.is_virtual or not dataset.id.get_storage_size():
        return False
    if not dataset.chunks:
        return True
    size = math.prod(dataset.chunks) * dataset.dtype.itemsize
    limits_in_force().require("tensor_bytes", size, "The size in bytes of one of the file's chunks")
    needed = math.prod(-(-whole // part) for whole, part in zip(dataset.shape, dataset.chunks, strict=True))
    return bool(dataset.id.get_num_chunks() >= needed)


def _texts(dataset: Any, kind: str) -> np.ndarray:
    with _explained():
        if not _is_here(dataset):
            raise InputError(ELSEWHERE)
        limits_in_force().require("tensor_bytes", dataset.nbytes, "The size in bytes of an array of names")
        if kind == "char":
            return text_rows(dataset[()].T)
        if kind != "cell":
            return np.asarray(dataset.asstr("utf-8")[()], object)
        cells = [dataset.file[reference] for reference in dataset[()].ravel()]
        if any(_matlab_class(cell) != "char" or cell.shape[1:] != (1,) for cell in cells):
            raise InputError(NOT_PLAIN)
        return np.array([_texts(cell, "char")[0] for cell in cells], object).reshape(dataset.shape).T


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # h5py has no base class for what a damaged file causes
        raise InputError(f"The file is damaged or cut short ({error}). Save or copy it again.") from None
