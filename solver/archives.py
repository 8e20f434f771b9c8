"""A folder or a zip, read alike: listed without expanding, held to the limits, and never left by a path or a link."""

import io
import os
import re
import shutil
import stat
import struct
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, cast

from solver.errors import InputError
from solver.limits import limits_in_force

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"}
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
ENCRYPTED, NAMED_IN_UTF8 = 0x1, 0x800
UNIX = 3
CHUNK = 2**20
HONEST_EXPANSION = 4
"""Files that expand no further than this cost little more memory than their zip costs disk."""
DIGITS = re.compile(r"([0-9]+)")


class NotAZip(InputError):
    """The caller may know better what was expected."""


@dataclass(frozen=True, slots=True)
class _Member:
    size: int
    packed_size: int
    open: Callable[[], IO[bytes]]


class Archive:
    """Names are relative, with "/" between their parts, and in natural order. Every fault is an InputError."""

    def __init__(self, members: dict[str, _Member], place: str) -> None:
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

    def _whole(self, name: str, member: _Member) -> bytes:
        with _explained(name, self._place), member.open() as file:
            content = file.read(member.size + 1)
            _require_size(len(content), member)
        return content

    def _member(self, name: str) -> _Member:
        if name not in self._members:
            raise InputError(f"It has no file {name}. Add that file.", self._place)
        return self._members[name]


def is_zip(start: bytes) -> bool:
    return start.startswith(ZIP_STARTS)


@contextmanager
def open_archive(source: Path | bytes | IO[bytes], place: str = "") -> Iterator[Archive]:
    """A folder, or a zip as a path, as bytes or as a file that can seek. Such a file is left open."""
    with ExitStack() as stack:
        try:
            members = _by_name(_listed(source, stack))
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


def plain_entry(name: str, size: int) -> zipfile.ZipInfo:
    """With no date or machine in it, and no compression, whose bytes differ between versions of zlib."""
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.file_size = UNIX, size
    return entry


def natural_key(name: str) -> tuple[str, str]:
    """Folder by folder, without regard to case, and with 2 before 10."""
    return DIGITS.sub(_sortable, name.casefold()).replace("/", "\0"), name


def some_of(names: list[str], shown: int = 5) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(name[:120] for name in names[:shown]) + more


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


def _sortable(digits: re.Match[str]) -> str:
    number = digits[0].lstrip("0")
    return f"{len(number):05}{number}"


def _listed(source: Path | bytes | IO[bytes], stack: ExitStack) -> Iterator[tuple[str, _Member]]:
    if isinstance(source, Path):
        if source.is_dir():
            return _in_folder(source.resolve())
        source = stack.enter_context(source.open("rb"))
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    return _in_zip(stack.enter_context(open_zip(file)))


def _by_name(listed: Iterator[tuple[str, _Member]]) -> dict[str, _Member]:
    limits, members, size = limits_in_force(), dict[str, _Member](), 0
    for name, member in listed:
        if members.setdefault(name, member) is not member:
            raise InputError(f"It holds two files named {name}. Remove one.")
        size += member.size
        limits.require("files", len(members), "The number of its files, so far,")
    limits.require("unpacked_bytes", size, "Its unpacked size, in bytes,")
    return members


def _clean(name: str) -> str:
    parts = unicodedata.normalize("NFC", name).replace("\\", "/").split("/")
    if ".." in parts or not parts[0] or re.fullmatch("[A-Za-z]:", parts[0]):
        raise InputError(
            f"The path {name[:120]!r} leaves its folder. Zip the folder itself, from its parent."
        )
    return "/".join(part for part in parts if part not in ("", "."))


def _is_litter(name: str) -> bool:
    return any(part.startswith(".") or part in LITTER for part in name.lower().split("/"))


def _decoded(name: bytes) -> str:
    """macOS and Linux write UTF-8 without saying so. Old Windows writes the code page of DOS."""
    with suppress(UnicodeDecodeError):
        return name.decode()
    return name.decode("cp437")


def _in_folder(root: Path) -> Iterator[tuple[str, _Member]]:
    waiting = [("", str(root))]
    while waiting:
        prefix, folder = waiting.pop()
        with os.scandir(folder) as entries:
            for entry in (entry for entry in entries if not _is_litter(entry.name)):
                name = _clean(prefix + _decoded(os.fsencode(entry.name)))
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((f"{name}/", entry.path))
                else:
                    yield name, _on_disk(name, entry, root)


def _on_disk(name: str, entry: os.DirEntry[str], root: Path) -> _Member:
    if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root):
        raise InputError(
            f"{name} is a link that leaves its folder. Put a copy in its place, as `cp -rL` does."
        )
    if not entry.is_file():
        raise InputError(f"{name} is not a plain file or folder. Put a copy in its place, or remove it.")
    size = entry.stat().st_size
    return _Member(size, size, partial(_open_on_disk, entry.path))


def _open_on_disk(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _in_zip(opened: zipfile.ZipFile) -> Iterator[tuple[str, _Member]]:
    for entry in opened.infolist():
        given = entry.filename
        if not (given.isascii() or entry.flag_bits & NAMED_IN_UTF8):
            with suppress(UnicodeEncodeError):
                given = _decoded(given.encode("cp437"))
        if not given.endswith(("/", "\\")) and (name := _clean(given)) and not _is_litter(name):
            _require_plain(name, entry)
            yield name, _Member(entry.file_size, entry.compress_size, partial(opened.open, entry))


def _require_plain(name: str, entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & ENCRYPTED:
        raise InputError(f"{name} is encrypted. Zip it again without a password.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError(f"{name} is a link. Zip it again with the file itself.")
    # Only these two methods can be stopped at the listed size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} has an unusual compression. Zip it again with the method Deflate, or none.")


def _require_apart(entries: list[zipfile.ZipInfo], length: int) -> None:
    spans = sorted((each.header_offset, LOCAL_HEADER_BYTES + each.compress_size) for each in entries)
    for (start, size), (following, _) in pairwise([(0, 0), *spans, (length, 0)]):
        if start + size > following:
            raise InputError("The zip file is damaged: its entries overlap, or lie outside it. Zip it again.")


def _require_size(found: int, member: _Member) -> None:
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


class _Stream(io.RawIOBase):
    def __init__(self, name: str, member: _Member, place: str) -> None:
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
