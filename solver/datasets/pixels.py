"""Gathering chunks of images on disk, and writing them as one NPY array once their scale is known."""

import io
import math
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from solver.datasets.options import shape_text
from solver.datasets.readers import Request, require_room
from solver.datasets.scale import SLACK, Range, white_of
from solver.encoding import TOP_LEVEL
from solver.errors import Ambiguous, InputError

IN_MEMORY_BYTES = 2**24
HALF_SLACK = 2**-11
"""The spacing of float16 just below 1."""
BACKGROUNDS = {
    "white": "Put the images on white",
    "black": "Put the images on black",
    "ignore": "Drop the alpha channel, as Pillow's convert and PyTorch's loaders do",
}


class Gathered:
    """The images of one file, as its reader gave them."""

    def __init__(self, is_scaled: bool, request: Request, folder: Path | None) -> None:
        spool = tempfile.SpooledTemporaryFile(IN_MEMORY_BYTES, dir=str(folder) if folder else None)  # noqa: SIM115
        self._file = request.open_files.enter_context(spool)
        self._request, self._range = request, None if is_scaled else Range()
        self._chunks: list[tuple[int, np.dtype]] = []
        self._shape: tuple[int, ...] = ()
        self.count, self.slack = 0, SLACK

    @property
    def shape(self) -> tuple[int, ...]:
        """Without alpha."""
        return (3 if self._shape[0] > 2 else 1, *self._shape[1:])

    def add(self, pixels: np.ndarray) -> None:
        self._shape = self._shape or pixels.shape[1:]
        require_one_shape(self._shape, pixels.shape[1:])
        self.count += len(pixels)
        require_room(self.count, self._shape)
        if pixels.dtype.str[1:] == "f2":
            self.slack = HALF_SLACK
        if self._range:
            self._range.include(pixels)
            if self._range.is_whole and self._range.lows.min() >= 0 and self._range.highs.max() <= TOP_LEVEL:
                pixels = pixels.astype(np.uint8, copy=False)
        self._file.write(pixels.tobytes())
        self._chunks.append((len(pixels), pixels.dtype))

    def opaque(self) -> Iterator[np.ndarray]:
        """Each chunk as uint8 on 0..255, or as float64 on 0..1."""
        white = self._range and white_of(self._range, self._request)
        self._file.seek(0)
        for length, dtype in self._chunks:
            content = self._file.read(length * math.prod(self._shape) * dtype.itemsize)
            pixels = np.frombuffer(content, dtype).reshape(length, *self._shape)
            top = white or (np.iinfo(dtype).max if dtype.kind == "u" else 1)
            is_8_bit = dtype == np.uint8 and top == TOP_LEVEL
            scaled = pixels if is_8_bit else np.clip(pixels.astype(np.float64) / top, 0, 1)
            yield scaled if self.shape == self._shape else _flattened(scaled, self._request)


def require_one_shape(shape: tuple[int, ...], other: tuple[int, ...]) -> None:
    if shape != other:
        raise InputError(f"Some images are {shape_text(shape)} and others {shape_text(other)}. Use one size.")


def written(parts: Sequence[Gathered], request: Request, into: Path | None) -> np.ndarray:
    """[N, C, H, W]: uint8 wherever that loses nothing, so that every form of the same images gives the same cases."""
    for part in parts:
        require_one_shape(parts[0].shape, part.shape)
    shape = (sum(part.count for part in parts), *parts[0].shape)
    require_room(shape[0], shape[1:])
    with _target(into, math.prod(shape)) as file:
        dtype: np.dtype = np.dtype(np.uint8)
        if not _write(parts, shape, dtype, file):
            require_room(shape[0], shape[1:], (dtype := np.dtype("<f4")).itemsize)
            _write(parts, shape, dtype, file)
            request.note("The values are finer than 8 bits, and are kept as float32.")
        file.flush()
        start = file.tell() - math.prod(shape) * dtype.itemsize
        if isinstance(file, io.BytesIO):
            return np.ndarray(shape, dtype, bytearray(file.getvalue()), start)
        return np.memmap(file, dtype, "r", start, shape)


def _target(into: Path | None, size: int) -> IO[bytes]:
    if into:
        return into.open("w+b")
    return io.BytesIO() if size <= IN_MEMORY_BYTES else tempfile.TemporaryFile()


def _write(parts: Sequence[Gathered], shape: tuple[int, ...], dtype: np.dtype, file: IO[bytes]) -> bool:
    """False as soon as `dtype` proves too coarse."""
    file.seek(0)
    np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": shape})
    for part in parts:
        for chunk in part.opaque():
            values = _levels(chunk, part.slack) if dtype == np.uint8 else _fractions(chunk)
            if values is None:
                return False
            file.write(values.astype(dtype, copy=False).tobytes())
    return True


def _levels(chunk: np.ndarray, slack: float) -> np.ndarray | None:
    if chunk.dtype == np.uint8:
        return chunk
    levels = np.rint(chunk * TOP_LEVEL)
    return levels if np.abs(levels / TOP_LEVEL - chunk).max(initial=0) <= slack else None


def _fractions(chunk: np.ndarray) -> np.ndarray:
    return chunk / TOP_LEVEL if chunk.dtype == np.uint8 else chunk


def _flattened(chunk: np.ndarray, request: Request) -> np.ndarray:
    colours, alpha, background = chunk[:, :-1], _fractions(chunk[:, -1:]), request.reading.background
    if background is None and alpha.min(initial=1) < 1 - SLACK:
        facts = "The last channel looks like transparency, which a model cannot take."
        raise Ambiguous(
            f"{facts} Set data.background to white, black or ignore.", "data.background", BACKGROUNDS
        )
    if background in (None, "ignore"):
        request.note("The alpha channel was dropped." if background else "The alpha channel hides nothing.")
        return colours
    request.note(f"Transparent pixels were put on {background}.")
    blended = _fractions(colours) * alpha + (background == "white") * (1 - alpha)
    return np.rint(blended * TOP_LEVEL).astype(np.uint8) if chunk.dtype == np.uint8 else blended
