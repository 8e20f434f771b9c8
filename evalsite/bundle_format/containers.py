"""The files of a folder or of a zip, read alike. Nothing outside it is ever opened."""

import io
import os
import stat
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from evalsite.bundle_format import layout
from evalsite.bundle_format.cells import malformed
from solver.archives import DAMAGE, NotAZip, open_zip
from solver.errors import InputError
from solver.limits import limits_in_force

DESKTOP_LITTER = {"__MACOSX", ".DS_Store", "Thumbs.db"}
ANY_ZIP_MAY_HOLD = 2**28
MOST_EXPANSION = 100
"""Beyond that size. Real bundles expand about tenfold."""


class Folder:
    def __init__(self, root: Path) -> None:
        self._root = root.resolve()

    def names(self) -> Iterator[str]:
        for folder, folders, files in os.walk(self._root):
            links = [name for name in folders if Path(folder, name).is_symlink()]
            inner = Path(folder).relative_to(self._root).parts
            yield from ("/".join([*inner, name]) for name in files + links if name not in DESKTOP_LITTER)

    def size(self, name: str) -> int:
        return self._path(name).stat().st_size

    def open(self, name: str) -> IO[bytes]:
        try:
            return self._path(name).open("rb")
        except OSError as error:
            raise malformed(name, f"it cannot be read ({error.strerror})") from None

    def close(self) -> None:
        pass

    def _path(self, name: str) -> Path:
        _require_inside(name)
        path = self._root
        try:
            for part in name.split("/"):
                path /= part
                if stat.S_ISLNK(mode := path.lstat().st_mode):
                    break
        except OSError:
            raise malformed(name, "the file is missing") from None
        if not stat.S_ISREG(mode):
            raise malformed(name, "it is a link or a folder, and should be a plain file")
        return path


class Zip:
    """Its files may lie in one folder, as they do when someone zips a bundle's."""

    def __init__(self, source: Path | IO[bytes], name: str) -> None:
        with ExitStack() as stack:
            try:
                file = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
                self._archive = stack.enter_context(open_zip(file))
            except (NotAZip, OSError):
                raise InputError(
                    f"{name} is not a whole zip file. Give a bundle's folder or its zip."
                ) from None
            self._members = _members(self._archive)
            _require_modest(self._members.values(), file.seek(0, os.SEEK_END), name)
            self._stack = stack.pop_all()

    def names(self) -> Iterator[str]:
        return iter(self._members)

    def size(self, name: str) -> int:
        """Reading stops here, whatever the compressed bytes would expand to."""
        return self._member(name).file_size

    def open(self, name: str) -> IO[bytes]:
        member = self._member(name)
        try:
            return io.BufferedReader(_Member(name, self._archive.open(member)))
        except DAMAGE as error:
            raise malformed(name, f"it cannot be unzipped ({error})") from None

    def close(self) -> None:
        self._stack.close()

    def _member(self, name: str) -> zipfile.ZipInfo:
        _require_inside(name)
        if name not in self._members:
            raise malformed(name, "the file is missing")
        return self._members[name]


class _Member(io.RawIOBase):
    def __init__(self, name: str, file: IO[bytes]) -> None:
        self._name, self._file = name, file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            content = self._file.read(len(buffer))
        except DAMAGE as error:
            raise malformed(self._name, f"it cannot be unzipped ({error})") from None
        buffer[: len(content)] = content
        return len(content)

    def close(self) -> None:
        self._file.close()
        super().close()


def _members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    files = [each for each in archive.infolist() if not each.filename.endswith("/")]
    files = [each for each in files if DESKTOP_LITTER.isdisjoint(each.filename.split("/"))]
    for each in files:
        _require_plain(each)
    for name, count in Counter(each.filename for each in files).most_common(1):
        if count > 1:
            raise malformed(name, "the zip holds two files of this name")
    tops = {each.filename.partition("/")[0] for each in files}
    outer = f"{tops.pop()}/" if len(tops) == 1 else ""
    return {each.filename.removeprefix(outer): each for each in files}


def _require_modest(members: Iterable[zipfile.ZipInfo], length: int, name: str) -> None:
    if (whole := sum(each.file_size for each in members)) > max(ANY_ZIP_MAY_HOLD, MOST_EXPANSION * length):
        raise InputError(
            f"{name} would expand to {whole / 2**20:,.0f} MB, more than {MOST_EXPANSION} times its size. "
            "If you trust it, unzip it yourself and give the folder."
        )
    limits_in_force().require("unpacked_bytes", whole, f"The unpacked size of {name}, in bytes,")


def _require_plain(member: zipfile.ZipInfo) -> None:
    _require_inside(member.filename)
    if stat.S_IFMT(member.external_attr >> 16) not in (0, stat.S_IFREG):
        raise malformed(member.filename, "it is a link, and a bundle holds only plain files")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise malformed(member.filename, "it is compressed by another method than deflate")


def _require_inside(name: str) -> None:
    if not layout.is_inside(name):
        raise malformed(repr(name[:100]), "this path leaves the bundle")
