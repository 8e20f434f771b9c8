"""The bytes of a certificate: a signature, a version, then compressed JSON followed by its arrays."""

import io
import json
import math
import zlib
from typing import Any

import numpy as np

SIGNATURE = b"counterproof certificate "
VERSION = b"1\n"
MAX_BYTES = 2**29  # once uncompressed
MAX_TEXT_BYTES = 2**26
_ARRAY = "$array"
_TYPES = ("|i1", "|u1", "<i2", "<i4", "<i8", "<f2", "<f4", "<f8")


class Malformed(Exception):
    """The bytes are no certificate, or what they say breaks a rule. The message is a clause that says how."""


def pack(kind: str, body: dict[str, Any]) -> bytes:
    """`body` is plain JSON data and numpy arrays. The same body always gives the same bytes."""
    arrays: list[bytes] = []

    def set_aside(array: np.ndarray) -> dict[str, Any]:
        stored = array.astype(array.dtype.newbyteorder("<"), copy=False)
        arrays.append(stored.tobytes())
        return {_ARRAY: [stored.dtype.str, stored.shape]}

    text = json.dumps([kind, body], default=set_aside, allow_nan=False, separators=(",", ":"))
    return SIGNATURE + VERSION + zlib.compress(b"".join([text.encode(), b"\n", *arrays]), 3)


def unpack(content: bytes) -> tuple[str, dict[str, Any]]:
    """The kind and the body. Every number in an array is finite."""
    if not content.startswith(SIGNATURE):
        raise Malformed("it does not start as a certificate does")
    if not content.startswith(SIGNATURE + VERSION):
        raise Malformed("it is in a format that this version of Counterproof does not read")
    stream = io.BytesIO(_inflated(content[len(SIGNATURE + VERSION) :]))
    try:
        kind, body = json.loads(stream.readline(MAX_TEXT_BYTES), object_hook=lambda each: _read(each, stream))
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Malformed("its contents cannot be read") from error
    if not isinstance(kind, str) or not isinstance(body, dict) or stream.read(1):
        raise Malformed("its contents are not a kind, a body and the body's arrays")
    return kind, body


def _inflated(compressed: bytes) -> bytes:
    inflater = zlib.decompressobj()
    try:
        content = inflater.decompress(compressed, MAX_BYTES)
    except zlib.error as error:
        raise Malformed("it is damaged") from error
    if not inflater.eof or inflater.unused_data:
        raise Malformed(f"it is cut short, has bytes after its end, or holds over {MAX_BYTES:,} bytes")
    return content


def _read(entry: dict[str, Any], stream: io.BytesIO) -> Any:
    if _ARRAY not in entry:
        return entry
    dtype, shape = entry[_ARRAY]
    if (
        dtype not in _TYPES
        or len(shape) > 4
        or not all(type(n) is int and 0 <= n <= MAX_BYTES for n in shape)
    ):
        raise Malformed("an array has an unknown type or an impossible shape")
    array = np.frombuffer(stream.read(math.prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape)
    if not np.isfinite(array).all():
        raise Malformed("it holds a number that is infinite or NaN")
    return array
