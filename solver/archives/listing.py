"""The files of a folder or a zip: no litter, no link that leaves it, and one spelling for each name."""

import io
import os
import re
import stat
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from solver.archives.zips import open_zip
from solver.errors import InputError
from solver.limits import limits_in_force

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r"}
ENCRYPTED, NAMED_IN_UTF8 = 0x1, 0x800


@dataclass(frozen=True, slots=True)
class Member:
    size: int
    packed_size: int
    open: Callable[[], IO[bytes]]


def members_of(source: Path | bytes | IO[bytes], stack: ExitStack) -> dict[str, Member]:
    """They can be opened until `stack` is closed."""
    return _by_name(_listed(source, stack))


def _listed(source: Path | bytes | IO[bytes], stack: ExitStack) -> Iterator[tuple[str, Member]]:
    if isinstance(source, Path):
        if source.is_dir():
            return _in_folder(source.resolve())
        source = stack.enter_context(source.open("rb"))
    file = io.BytesIO(source) if isinstance(source, bytes) else source
    return _in_zip(stack.enter_context(open_zip(file)))


def _by_name(listed: Iterator[tuple[str, Member]]) -> dict[str, Member]:
    limits, members, size = limits_in_force(), dict[str, Member](), 0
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


def _in_folder(root: Path) -> Iterator[tuple[str, Member]]:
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


def _on_disk(name: str, entry: os.DirEntry[str], root: Path) -> Member:
    if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root):
        raise InputError(
            f"{name} is a link that leaves its folder. Put a copy in its place, as `cp -rL` does."
        )
    if not entry.is_file():
        raise InputError(f"{name} is not a plain file or folder. Put a copy in its place, or remove it.")
    size = entry.stat().st_size
    return Member(size, size, partial(_open_on_disk, entry.path))


def _open_on_disk(path: str) -> IO[bytes]:
    return Path(path).open("rb")


def _in_zip(opened: zipfile.ZipFile) -> Iterator[tuple[str, Member]]:
    for entry in opened.infolist():
        given = entry.filename
        if not (given.isascii() or entry.flag_bits & NAMED_IN_UTF8):
            with suppress(UnicodeEncodeError):
                given = _decoded(given.encode("cp437"))
        if not given.endswith(("/", "\\")) and (name := _clean(given)) and not _is_litter(name):
            _require_plain(name, entry)
            yield name, Member(entry.file_size, entry.compress_size, partial(opened.open, entry))


def _require_plain(name: str, entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & ENCRYPTED:
        raise InputError(f"{name} is encrypted. Zip it again without a password.")
    if stat.S_ISLNK(entry.external_attr >> 16):
        raise InputError(f"{name} is a link. Zip it again with the file itself.")
    # Only these two methods can be stopped at the listed size.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{name} has an unusual compression. Zip it again with the method Deflate, or none.")
