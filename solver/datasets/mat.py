"""MATLAB's files of versions 5 to 7: tagged elements, each perhaps compressed, with their values column by column.

SciPy reads a variable whole and believes its header, so it can give neither bounded memory nor a safe refusal.
"""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import IO, cast

import numpy as np

from solver.datasets.sources import BLOCK_BYTES, Source
from solver.datasets.stored import Deferred, Stored, Streamed, unreadable
from solver.errors import InputError
from solver.limits import limits_in_force

HEADER_BYTES, ALIGNMENT = 128, 8
BYTE_ORDERS = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}
MATRIX, COMPRESSED, UTF8 = 14, 15, 16
TYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8"}
CODE_UNITS = {1: "u1", 2: "u1", 4: "u2", 17: "u2", 18: "u4"}
CELL, STRUCT, CHAR, NUMERIC, OPAQUE = 1, 2, 4, range(6, 16), 17
COMPLEX = 0x800
LONGEST_HEADING, MOST_VARIABLES, DEEPEST = 2**16, 10_000, 4
DAMAGED = "The MAT file is damaged or cut short. Save or copy it again."
NOT_PLAIN = (
    "This MATLAB variable is not a plain array. Save images as one full array of real numbers, "
    "and labels as numbers or with `cellstr(labels)`."
)


def is_mat(start: bytes) -> bool:
    return start[HEADER_BYTES - 4 : HEADER_BYTES] in BYTE_ORDERS and all(start[:4])


def mat_arrays(source: Source) -> dict[str, Stored]:
    """By name. A structure's fields are named as in MATLAB: "data.test.images"."""
    arrays = dict(islice(_all_arrays(source), MOST_VARIABLES + 1))
    if len(arrays) > MOST_VARIABLES:
        raise InputError("The MAT file has too many variables. Save only the images and the labels.")
    return arrays


def text_rows(codes: np.ndarray) -> np.ndarray:
    """MATLAB's matrix of characters, as a string for each row."""
    if codes.ndim != 2 or codes.max(initial=0) > 0x10FFFF:
        raise InputError(NOT_PLAIN)
    return np.array(["".join(map(chr, row)).rstrip() for row in codes.tolist()], object)


@dataclass(frozen=True)
class _Heading:
    kind: int
    is_complex: bool
    shape: tuple[int, ...]
    name: str


class _Elements:
    """Reads one variable forwards, expanding it as it goes."""

    def __init__(self, file: IO[bytes], order: str) -> None:
        self._file, self.order, self.at = file, order, 0
        self._inflater: zlib._Decompress | None = None
        kind, self._left = struct.unpack(f"{order}II", _exactly(file.read(8), 8))
        self.stored_size = self.size = self._left
        if kind == COMPRESSED:
            self._inflater = zlib.decompressobj()
            kind, self.size = self.tag()
        self.end = self.at + self.size
        _require(kind == MATRIX)

    def read(self, size: int) -> bytes:
        content = b""
        while len(content) < size and (more := self._some(size - len(content))):
            content += more
        self.at += len(content)
        return content

    def skip_to(self, place: int) -> None:
        _require(place >= self.at)
        while self.at < place:
            _require(bool(self.read(min(place - self.at, BLOCK_BYTES))))

    def finish(self) -> None:
        """The checksum comes last."""
        if self._inflater:
            self.skip_to(self.end)
            _require(not self.read(1) and self._inflater.eof)

    def tag(self) -> tuple[int, int]:
        """An element's type and size. One of up to four bytes has both in a single word."""
        (word,) = struct.unpack(f"{self.order}I", _exactly(self.read(4), 4))
        if word >> 16:
            return word & 0xFFFF, word >> 16
        return word, struct.unpack(f"{self.order}I", _exactly(self.read(4), 4))[0]

    def element(self, longest: int = LONGEST_HEADING) -> tuple[int, bytes]:
        kind, size = self.tag()
        _require(size <= longest)
        content = _exactly(self.read(size), size)
        self.read(-self.at % ALIGNMENT)
        return kind, content

    def integers(self) -> list[int]:
        content = self.element()[1]
        _require(bool(content) and len(content) % 4 == 0)
        return np.frombuffer(content, f"{self.order}i4").tolist()

    def heading(self) -> _Heading:
        flags = self.integers()[0]
        shape = (1, 1) if flags & 0xFF == OPAQUE else tuple(self.integers())
        _require(min(shape) >= 0 and 2 <= len(shape) <= 32)
        return _Heading(flags & 0xFF, bool(flags & COMPLEX), shape, self.element()[1].decode("latin-1"))

    def inner(self) -> Iterator[_Heading]:
        """The heading of the next matrix unless it is empty. Once the caller is done, the rest is skipped."""
        kind, size = self.tag()
        end = self.at + size
        _require(kind == MATRIX and end <= self.end)
        if size:
            yield self.heading()
        self.skip_to(end)

    def _some(self, size: int) -> bytes:
        if self._inflater is None:
            return self._stored(size)
        while not self._inflater.eof:
            packed = self._inflater.unconsumed_tail or self._stored(LONGEST_HEADING)
            if (content := self._inflater.decompress(packed, size)) or not packed:
                return content
        return b""

    def _stored(self, size: int) -> bytes:
        content = self._file.read(min(size, self._left))
        self._left -= len(content)
        return content


@dataclass(frozen=True)
class _Variable:
    source: Source
    start: int

    @contextmanager
    def open(self, at: int = 0) -> Iterator[_Elements]:
        with self.source.open() as file:
            file.seek(self.start)
            try:
                elements = _Elements(file, BYTE_ORDERS[self.source.head[HEADER_BYTES - 4 : HEADER_BYTES]])
                elements.skip_to(max(at, elements.at))
                yield elements
            except (zlib.error, UnicodeDecodeError):
                raise InputError(DAMAGED) from None

    @contextmanager
    def values(self, at: int) -> Iterator[IO[bytes]]:
        with self.open(at) as elements:
            yield cast(IO[bytes], elements)
            elements.finish()

    def texts(self, heading: _Heading, at: int) -> np.ndarray:
        with self.open(at) as elements:
            limits_in_force().require("tensor_bytes", elements.size, "The size in bytes of a MATLAB variable")
            texts = _characters(elements, heading) if heading.kind == CHAR else _cells(elements, heading)
            elements.finish()
        return texts


def _all_arrays(source: Source) -> Iterator[tuple[str, Stored]]:
    if source.is_gzipped:
        raise InputError("The MAT file is gzipped. Unpack it first.")
    start = HEADER_BYTES
    while start < source.stored_size:
        with (variable := _Variable(source, start)).open() as elements:
            start += 8 + elements.stored_size
            _require(start <= source.stored_size)
            if (heading := elements.heading()).name:
                yield from _arrays(variable, elements, heading, heading.name)


def _arrays(
    variable: _Variable, elements: _Elements, heading: _Heading, name: str
) -> Iterator[tuple[str, Stored]]:
    if heading.kind == STRUCT and heading.shape == (1, 1) and name.count(".") < DEEPEST:
        limits_in_force().require("tensor_bytes", elements.size, "The size in bytes of a MATLAB structure")
        for field in _fields(elements):
            for inner in elements.inner():
                yield from _arrays(variable, elements, inner, f"{name}.{field}")
    elif heading.kind in (CHAR, CELL):
        yield name, Deferred(heading.shape, np.dtype(object), partial(variable.texts, heading, elements.at))
    elif heading.kind in NUMERIC and not heading.is_complex:
        yield name, _numbers(variable, elements, heading)
    else:
        yield name, unreadable(heading.shape, NOT_PLAIN)


def _fields(elements: _Elements) -> list[str]:
    length, names = elements.integers()[0], io.BytesIO(elements.element()[1])
    _require(length > 0)
    return [name.split(b"\0")[0].decode("latin-1") for name in iter(partial(names.read, length), b"")]


def _numbers(variable: _Variable, elements: _Elements, heading: _Heading) -> Stored:
    """MATLAB stores values in the smallest type that holds them, whatever their class."""
    kind, size = elements.tag()
    _require(kind in TYPES)
    dtype = np.dtype(elements.order + TYPES[kind])
    _require(size == math.prod(heading.shape) * dtype.itemsize and elements.at + size <= elements.end)
    return Streamed(heading.shape, dtype, partial(variable.values, elements.at), is_column_major=True)


def _characters(elements: _Elements, heading: _Heading) -> np.ndarray:
    kind, content = elements.element(BLOCK_BYTES * 4)
    if kind == UTF8:
        codes = np.frombuffer(content.decode().encode("utf-32-le"), "<u4")
    else:
        _require(kind in CODE_UNITS and len(content) % int(CODE_UNITS[kind][1]) == 0)
        codes = np.frombuffer(content, elements.order + CODE_UNITS[kind])
    _require(codes.size == math.prod(heading.shape))
    return text_rows(codes.reshape(heading.shape, order="F")) if codes.size else np.array([""], object)


def _cells(elements: _Elements, heading: _Heading) -> np.ndarray:
    texts: list[str] = []
    for position in range(math.prod(heading.shape)):
        for inner in elements.inner():
            texts += list(_characters(elements, inner)) if inner.kind == CHAR else []
        if len(texts) != position + 1:
            raise InputError(NOT_PLAIN)
    return np.array(texts, object).reshape(heading.shape, order="F")


def _exactly(content: bytes, size: int) -> bytes:
    _require(len(content) == size)
    return content


def _require(is_sound: bool) -> None:
    if not is_sound:
        raise InputError(DAMAGED)
