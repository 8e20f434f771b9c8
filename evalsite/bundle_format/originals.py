"""The untouched originals of a bundle: one NPY array, or one JSON string to a line. Both ways are streams."""

import io
import json
import math
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
from numpy.lib import format as npy

from evalsite.bundle_format.cells import malformed
from solver.encoding import as_text, from_levels, is_utf8

KINDS = np.dtype("u1"), np.dtype("<f4")


def array_bytes(
    count: int, shape: tuple[int, ...], kind: np.dtype, parts: Iterable[np.ndarray]
) -> Iterator[bytes]:
    header = io.BytesIO()
    npy.write_array_header_1_0(
        header, {"descr": npy.dtype_to_descr(kind), "fortran_order": False, "shape": (count, *shape)}
    )
    yield header.getvalue()
    yield from (np.ascontiguousarray(part, kind).tobytes() for part in parts)


def text_bytes(parts: Iterable[Iterable[str]]) -> Iterator[bytes]:
    for part in parts:
        yield "".join(f"{json.dumps(text, ensure_ascii=False)}\n" for text in part).encode()


def read_texts(path: str, file: IO[bytes]) -> Iterator[np.ndarray]:
    for number, line in enumerate(file, 1):
        try:
            text = json.loads(line)
        except (ValueError, RecursionError):
            text = None
        if not (isinstance(text, str) and is_utf8(text)):
            raise malformed(f"{path}, line {number}", "it is not a JSON string")
        yield as_text(text)


def read_images(path: str, file: IO[bytes], shape: tuple[int, ...]) -> Iterator[np.ndarray]:
    """As they are stored: uint8, or float32 on 0..1."""
    count, kind = _header(path, file, shape)
    size = math.prod(shape) * kind.itemsize
    for row in range(count):
        if len(content := file.read(size)) != size:
            raise malformed(f"{path}, row {row}", "the file ends here")
        yield np.frombuffer(content, kind).reshape(shape)


def as_original(stored: np.ndarray) -> np.ndarray:
    """As the system gets it."""
    return from_levels(stored) if stored.dtype == np.uint8 else stored.copy()


def _header(path: str, file: IO[bytes], shape: tuple[int, ...]) -> tuple[int, np.dtype]:
    try:
        read = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
        found, is_fortran, kind = read(file)
    except Exception:  # NumPy evaluates the header as a Python literal, which can fail in many ways
        raise malformed(path, "it is not an NPY file") from None
    if is_fortran or kind not in KINDS or found[1:] != shape or min(found) < 0 or 0 in shape:
        raise malformed(path, f"it should hold uint8 or float32 examples of shape {shape}")
    return found[0], kind
