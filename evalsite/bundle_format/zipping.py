"""A zip file as a stream of bytes, by PKWARE's APPNOTE.

Python's `zipfile` keeps each file's entry in memory until the end. Here the directory waits on disk.
"""

import struct
import tempfile
import zlib
from collections.abc import Generator, Iterator
from functools import partial
from itertools import chain, islice
from typing import IO, NamedTuple

from evalsite.bundle_format.listing import Content, Files

PART = 2**16
VERSION, UNIX = 45, 3 << 8  # ZIP64 came with version 4.5
UTF8, SIZES_FOLLOW, DEFLATE = 0x800, 0x8, 8
EARLIEST = 0, 0x21  # midnight on 1 January 1980, so that the same files give the same bytes
PLAIN_FILE = 0o100644 << 16
IN_EXTRA = 0xFFFFFFFF
"""In place of a number that ZIP64's extra field holds."""
LEVEL = 3


class Sizes(NamedTuple):
    crc: int
    packed: int
    whole: int


def zipped(files: Files) -> Iterator[bytes]:
    """In parts large enough to be worth sending."""
    waiting = bytearray()
    for part in _parts(files):
        waiting += part
        if len(waiting) >= PART:
            yield bytes(waiting)
            waiting.clear()
    yield bytes(waiting)


def _parts(files: Files) -> Iterator[bytes]:
    with tempfile.TemporaryFile() as directory:
        offset = count = 0
        for name, content in files:
            offset += yield from _member(name.encode(), content, offset, directory)
            count += 1
        size = directory.tell()
        directory.seek(0)
        yield from iter(partial(directory.read, PART), b"")
        yield _end(count, size, offset)


def _member(name: bytes, content: Content, offset: int, directory: IO[bytes]) -> Generator[bytes, None, int]:
    """Returns its length. One that comes in a single part has its sizes in front, and is spared ZIP64."""
    parts = iter(content)
    first = list(islice(parts, 2))
    if len(first) < 2 and sum(map(len, first)) < 2**30:
        whole = b"".join(first)
        packed = zlib.compress(whole, LEVEL, -zlib.MAX_WBITS)
        flags, sizes = UTF8, Sizes(zlib.crc32(whole), len(packed), len(whole))
        head, tail = _header(name, flags, sizes, b""), b""
        yield head + packed
    else:
        flags = UTF8 | SIZES_FOLLOW
        yield (head := _header(name, flags, Sizes(0, IN_EXTRA, IN_EXTRA), _extra(0, 0)))
        sizes = yield from _deflated(chain(first, parts))
        yield (tail := struct.pack("<4sIQQ", b"PK\x07\x08", *sizes))
    directory.write(_entry(name, flags, sizes, offset))
    return len(head) + sizes.packed + len(tail)


def _deflated(content: Content) -> Generator[bytes, None, Sizes]:
    deflater, crc, packed, whole = zlib.compressobj(LEVEL, wbits=-zlib.MAX_WBITS), 0, 0, 0
    for part in content:
        yield (deflated := deflater.compress(part))
        crc, packed, whole = zlib.crc32(part, crc), packed + len(deflated), whole + len(part)
    yield (deflated := deflater.flush())
    return Sizes(crc, packed + len(deflated), whole)


def _header(name: bytes, flags: int, sizes: Sizes, extra: bytes) -> bytes:
    return b"PK\x03\x04" + _common(name, flags, sizes, extra) + name + extra


def _entry(name: bytes, flags: int, sizes: Sizes, offset: int) -> bytes:
    extra = b""
    if flags & SIZES_FOLLOW or offset >= IN_EXTRA:
        extra = _extra(sizes.whole, sizes.packed, offset)
        sizes, offset = Sizes(sizes.crc, IN_EXTRA, IN_EXTRA), IN_EXTRA
    place = struct.pack("<HHHII", 0, 0, 0, PLAIN_FILE, offset)
    return (
        struct.pack("<4sH", b"PK\x01\x02", UNIX | VERSION)
        + _common(name, flags, sizes, extra)
        + place
        + name
        + extra
    )


def _common(name: bytes, flags: int, sizes: Sizes, extra: bytes) -> bytes:
    return struct.pack("<5H3I2H", VERSION, flags, DEFLATE, *EARLIEST, *sizes, len(name), len(extra))


def _extra(*numbers: int) -> bytes:
    return struct.pack(f"<HH{len(numbers)}Q", 1, 8 * len(numbers), *numbers)


def _end(count: int, size: int, offset: int) -> bytes:
    record = struct.pack(
        "<4sQHHII4Q", b"PK\x06\x06", 44, UNIX | VERSION, VERSION, 0, 0, count, count, size, offset
    )
    locator = struct.pack("<4sIQI", b"PK\x06\x07", 0, offset + size, 1)
    few, narrow = min(count, 0xFFFF), (min(size, IN_EXTRA), min(offset, IN_EXTRA))
    return record + locator + struct.pack("<4s4H2IH", b"PK\x05\x06", 0, 0, few, few, *narrow, 0)
