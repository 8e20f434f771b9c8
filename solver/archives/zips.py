"""The zip format itself: telling one, opening one within the limits, and writing its entries."""

import os
import struct
import zipfile
import zlib
from itertools import pairwise
from typing import IO, cast

from solver.errors import InputError
from solver.limits import limits_in_force

DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    struct.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
    OverflowError,
)
ZIP_STARTS = (b"PK\x03\x04", b"PK\x05\x06", b"PK\x07\x08")
ENTRY_MARK = b"PK\x01\x02"
ENTRY = struct.Struct("<4s20xIHHH12x")
"""The mark, the unpacked size, and the lengths of the name, the extra fields and the comment."""
SEE_ZIP64 = 0xFFFFFFFF
LOCAL_HEADER_BYTES = 30
ROOMY_ENTRY_BYTES = 256
UNIX = 3
CHUNK = 2**20


class NotAZip(InputError):
    """The caller may know better what was expected."""


def is_zip(start: bytes) -> bool:
    return start.startswith(ZIP_STARTS)


def plain_entry(name: str, size: int) -> zipfile.ZipInfo:
    """With no date or machine in it, and no compression, whose bytes differ between versions of zlib."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.file_size = UNIX, size
    return entry


def open_zip(file: IO[bytes]) -> zipfile.ZipFile:
    """Its entries are counted before any is parsed, and none shares its bytes with another."""
    watched = _Watched(file)
    try:
        opened = zipfile.ZipFile(cast(IO[bytes], watched))
    except InputError:
        raise
    except DAMAGE:
        raise NotAZip("This is not a whole zip file. If it was cut short, copy or zip it again.") from None
    watched.is_listing = False
    _require_apart(opened.infolist(), file.seek(0, os.SEEK_END))
    return opened


def _require_apart(entries: list[zipfile.ZipInfo], length: int) -> None:
    spans = sorted((each.header_offset, LOCAL_HEADER_BYTES + each.compress_size) for each in entries)
    for (start, size), (following, _) in pairwise([(0, 0), *spans, (length, 0)]):
        if start + size > following:
            raise InputError("The zip file is damaged: its entries overlap, or lie outside it. Zip it again.")


def _listed_size(directory: bytes) -> int:
    """The sum of the sizes in a zip's directory, in a small part of the time that `zipfile` takes to list it."""
    total, at, last, entry_at = 0, 0, len(directory) - ENTRY.size, ENTRY.unpack_from
    while at <= last:
        mark, size, name, extra, comment = entry_at(directory, at)
        if mark != ENTRY_MARK:
            break
        at += ENTRY.size + name
        total += _long_size(directory[at : at + extra]) if size == SEE_ZIP64 else size
        at += extra + comment
    return total


def _long_size(extra: bytes) -> int:
    """Where ZIP64's field is not the first, the size is counted later."""
    return int.from_bytes(extra[4:12], "little") if extra.startswith(b"\x01\x00") else 0


class _Watched:
    """`zipfile` believes no count. It reads the whole directory at once and parses all of it, so look first."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.is_listing = file, True
        self.seek, self.tell = file.seek, file.tell

    def seekable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        if not (self.is_listing and size > 0):
            return self._file.read(size)
        start = self.tell()
        self._require_modest(size)
        self.seek(start)
        content = self._file.read(size)
        limits_in_force().require("unpacked_bytes", _listed_size(content), "Its unpacked size, in bytes,")
        return content

    def _require_modest(self, size: int) -> None:
        limits, count = limits_in_force(), 0
        most = CHUNK + ROOMY_ENTRY_BYTES * limits.files
        for start in range(0, min(size, most), CHUNK):
            count += self._file.read(min(CHUNK, size - start)).count(ENTRY_MARK)
            limits.require("files", count, "The number of its files, so far,")
        if size > most:
            raise InputError(
                "The zip file's list of files is far too long. Zip it again, with shorter names."
            )
