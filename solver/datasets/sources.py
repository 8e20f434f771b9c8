"""A file or folder that a user gave, whether it is on disk or in memory, plain or gzipped."""

import gzip
import io
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

from solver.archives import Archive
from solver.errors import InputError
from solver.files import open_file
from solver.limits import limits_in_force

GZIP = b"\x1f\x8b\x08"
HEAD_BYTES = 2**16
BLOCK_BYTES = 2**22
HONEST_EXPANSION = 50
"""No table of real images shrinks further under gzip."""


@dataclass(frozen=True)
class Source:
    given: Path | bytes

    @property
    def is_folder(self) -> bool:
        return isinstance(self.given, Path) and self.given.is_dir()

    @cached_property
    def is_gzipped(self) -> bool:
        with self.open_raw() as file:
            return file.read(len(GZIP)) == GZIP

    @cached_property
    def head(self) -> bytes:
        """The start of the content, by which its format is told. A folder has none."""
        if self.is_folder:
            return b""
        with self.open() as file:
            return file.read(HEAD_BYTES)

    @property
    def is_text(self) -> bool:
        return "\0" not in self.head[:1000].decode(json.detect_encoding(self.head), errors="replace")

    @cached_property
    def stored_size(self) -> int:
        with self.open_raw() as file:
            return file.seek(0, io.SEEK_END)

    def open_raw(self) -> BinaryIO:
        return io.BytesIO(self.given) if isinstance(self.given, bytes) else open_file(self.given)

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """The content, expanded only as it is read. Seeking backwards is slow if it `is_gzipped`."""
        with self.open_raw() as file:
            try:
                yield cast(BinaryIO, gzip.GzipFile(fileobj=file)) if self.is_gzipped else file
            except (EOFError, gzip.BadGzipFile, zlib.error):
                kind = "gzip file" if self.is_gzipped else "file"
                raise InputError(f"The {kind} is damaged or cut short. Copy or download it again.") from None

    def require_modest(self) -> None:
        """For formats with no header to promise a size. A gzip file that expands like a bomb gets the lower limit."""
        limits, size = limits_in_force(), 0
        with self.open() as file:
            while isinstance(file, gzip.GzipFile) and file.fileobj and (block := file.read(BLOCK_BYTES)):
                size += len(block)
                is_honest = size <= HONEST_EXPANSION * cast(BinaryIO, file.fileobj).tell()
                limit = "unpacked_bytes" if is_honest else "tensor_bytes"
                limits.require(limit, size, "The gzip file's unpacked size in bytes, so far,")

    def whole(self) -> bytes:
        """For formats that cannot be read in parts. It is measured first, so that a bomb fills no memory."""
        limits, subject = limits_in_force(), "The size in bytes of a file that must be read whole"
        with self.open() as file:
            limits.require("tensor_bytes", self.stored_size, subject)
            while self.is_gzipped and file.read(BLOCK_BYTES):
                limits.require("tensor_bytes", file.tell(), f"{subject}, so far,")
            file.seek(0)
            return file.read()


@dataclass(frozen=True)
class Member(Source):
    """A file in the folder or zip that was given."""

    archive: Archive
    name: str

    @property
    def is_folder(self) -> bool:
        return False

    @cached_property
    def stored_size(self) -> int:
        return self.archive.size(self.name)

    def open_raw(self) -> BinaryIO:
        return cast(BinaryIO, self.archive.open(self.name))
