"""Reading the files of a folder or a zip, and packing them as a zip that depends on nothing else."""

import io
import os
import shutil
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from solver.archives.listing import Member, members_of
from solver.archives.zips import CHUNK, DAMAGE, plain_entry
from solver.errors import InputError
from solver.limits import limits_in_force
from solver.names import natural_key, some_of

HONEST_EXPANSION = 4
"""Files that expand no further than this cost little more memory than their zip costs disk."""


class Archive:
    """Names are relative, with "/" between their parts, and in natural order. Every fault is an InputError."""

    def __init__(self, members: dict[str, Member], place: str) -> None:
        self.wrapper = os.path.commonprefix(list(members)).rpartition("/")[0]  # noqa: RUF071
        """The folders that hold everything, which `names` leave out."""
        start = len(self.wrapper) + 1 if self.wrapper else 0
        self._members = {name[start:]: member for name, member in members.items()}
        self.names = sorted(self._members, key=natural_key)
        self._place, self._limits = place, limits_in_force()

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def size(self, name: str) -> int:
        return self._member(name).size

    def open(self, name: str) -> IO[bytes]:
        """A stream that can seek, and ends at the listed size whatever the bytes would expand to."""
        return io.BufferedReader(_Stream(name, self._member(name), self._place))

    def read(self, name: str) -> bytes:
        return self.read_all([name])[name]

    def read_all(self, names: Iterable[str]) -> dict[str, bytes]:
        """Into memory, so files that expand much are held to the limit for an array that is read whole."""
        members = {name: self._member(name) for name in names}
        size = sum(member.size for member in members.values())
        if size > HONEST_EXPANSION * sum(member.packed_size for member in members.values()):
            subject = f"The unpacked size of {some_of(list(members))}, in bytes,"
            self._limits.require("tensor_bytes", size, subject, self._place)
        return {name: self._whole(name, member) for name, member in members.items()}

    def copy(self, name: str, target: IO[bytes]) -> None:
        with self.open(name) as file:
            shutil.copyfileobj(file, target, CHUNK)

    def _whole(self, name: str, member: Member) -> bytes:
        with _explained(name, self._place), member.open() as file:
            content = file.read(member.size + 1)
            _require_size(len(content), member)
        return content

    def _member(self, name: str) -> Member:
        if name not in self._members:
            raise InputError(f"It has no file {name}. Add that file.", self._place)
        return self._members[name]


@contextmanager
def open_archive(source: Path | bytes | IO[bytes], place: str = "") -> Iterator[Archive]:
    """A folder, or a zip as a path, as bytes or as a file that can seek. Such a file is left open."""
    with ExitStack() as stack:
        try:
            members = members_of(source, stack)
        except InputError as error:
            raise type(error)(error.message, place) from None
        except OSError as error:
            raise InputError(
                f"Cannot read {error.filename}: {error.strerror}. Check the path.", place
            ) from None
        yield Archive(members, place)


def pack(source: Path | bytes | IO[bytes], target: IO[bytes], place: str = "") -> None:
    """Write a folder or zip as a zip whose bytes depend on only its files' names and content. `target` must seek."""
    with open_archive(source, place) as archive, zipfile.ZipFile(target, "w") as packed:
        for name in archive.names:
            entry = plain_entry(f"{archive.wrapper}/{name}".lstrip("/"), archive.size(name))
            with packed.open(entry, "w") as file:
                archive.copy(name, file)


def _require_size(found: int, member: Member) -> None:
    if found != member.size:
        raise EOFError("it is not of its listed size")


@contextmanager
def _explained(name: str, place: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise InputError(
            f"{name} is damaged or cannot be read ({error}). Copy or zip it again.", place
        ) from None


class _Stream(io.RawIOBase):
    def __init__(self, name: str, member: Member, place: str) -> None:
        self._member, self._explained = member, partial(_explained, name, place)
        self._stack = ExitStack()
        with self._explained():
            self._file = self._stack.enter_context(member.open())

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        with self._explained():
            return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def readinto(self, buffer: Any) -> int:
        with self._explained():
            content = self._file.read(min(len(buffer), CHUNK))
            if self.tell() > self._member.size or (len(buffer) and not content):
                _require_size(self.tell(), self._member)
        buffer[: len(content)] = content
        return len(content)

    def close(self) -> None:
        self._stack.close()
        super().close()
