"""Downloads that only wrap the data: a tar file, or a zip around one table or one file of arrays."""

import re
import shutil
import tarfile
import tempfile
import zipfile
from pathlib import Path
from posixpath import basename
from typing import IO, Any, Self

from solver.archives import CHUNK, is_zip, open_archive, plain_entry
from solver.datasets.containers import PAPERS
from solver.datasets.readers import Request
from solver.datasets.sources import HONEST_EXPANSION, Source
from solver.datasets.splits import chosen_split, require_split, splits_in
from solver.errors import InputError
from solver.limits import limits_in_force

WHOLE_DATA = re.compile(r"(?i).*\.(csv|tsv|xlsx|jsonl|npz|mat|h5|hdf5)(\.gz)?")
LONGEST_HEADER = 2**16
DAMAGED = "The tar file is damaged or cut short. Copy or download it again."


def is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ")


def unwrapped(source: Source, request: Request, room: Path | None) -> Source:
    """What is unpacked lies in `room`, or the system's temporary folder, until the request is closed."""
    if is_tar(source.head):
        source = _as_zip(source, _spare(request, room))
    if not (source.is_folder or (is_zip(source.head) and not source.is_gzipped)):
        return source
    with open_archive(source.given) as archive:
        if not (name := _data_file(archive.names, request)):
            return source
        if not source.is_folder:
            _require_room(archive.size(name), source)
        with (path := _spare(request, room)).open("wb") as file:
            archive.copy(name, file)
    request.note(f"Only the file {name} was read.")
    return Source(path)


def _data_file(names: list[str], request: Request) -> str | None:
    """The only one, or one for each split."""
    found = [name for name in names if not (PAPERS.fullmatch(name) or "submission" in basename(name).lower())]
    if not (found and all(map(WHOLE_DATA.fullmatch, found))):
        return None
    if len(found) == 1:
        require_split(found[0], request)
        return found[0]
    splits = {frozenset(splits_in(name)) for name in found}
    if len(splits) < len(found) or not all(splits):
        return None
    tests = [name for name in found if splits_in(name) == {"test"}]
    return tests[0] if tests and not request.reading.split else chosen_split(found, request)


def _spare(request: Request, room: Path | None) -> Path:
    return Path(request.open_files.enter_context(tempfile.TemporaryDirectory(dir=room))) / "unwrapped"


def _require_room(size: int, source: Source) -> None:
    limit = "unpacked_bytes" if size <= HONEST_EXPANSION * source.stored_size else "tensor_bytes"
    limits_in_force().require(limit, size, "Its unpacked size in bytes, so far,")


class _Header(tarfile.TarInfo):
    """`tarfile` reads a header's extension whole, at whatever size it claims."""

    @classmethod
    def _frombuf(cls, *given: Any, **keys: Any) -> Self:
        return _modest(super()._frombuf(*given, **keys))  # type: ignore[misc]  # newer Pythons bypass frombuf

    @classmethod
    def frombuf(cls, *given: Any, **keys: Any) -> Self:
        return _modest(super().frombuf(*given, **keys))


def _modest(header: Any) -> Any:
    if header.size < 0 or (header.size > LONGEST_HEADER and not header.isreg()):
        raise InputError(DAMAGED)
    return header


def _as_zip(source: Source, path: Path) -> Source:
    """A tar file has no list of its files, and cannot be read out of order. No name in it touches the disk."""
    with source.open() as file, zipfile.ZipFile(path, "w") as packed:
        try:
            with tarfile.open(fileobj=file, mode="r:", tarinfo=_Header) as tar:
                _repack(tar, packed, source)
                _require_end(file, tar.offset)
        except InputError:
            raise
        except (tarfile.TarError, ValueError, IndexError, RecursionError):
            raise InputError(DAMAGED) from None
    return Source(path)


def _repack(tar: tarfile.TarFile, packed: zipfile.ZipFile, source: Source) -> None:
    limits = limits_in_force()
    for count, member in enumerate(tar, 1):
        limits.require("files", count, "The number of its files, so far,")
        _require_room(member.offset_data + member.size, source)
        if member.isdir():
            continue
        if not member.isreg() or member.issparse():
            raise InputError(f"{member.name[:120]!r} is not a plain file. Pack a copy in its place.")
        if member.name in packed.NameToInfo:
            raise InputError(f"It holds two files named {member.name[:120]}. Remove one.")
        content = tar.extractfile(member)
        assert content
        with packed.open(plain_entry(member.name, member.size), "w") as target:
            shutil.copyfileobj(content, target, CHUNK)


def _require_end(file: IO[bytes], end: int) -> None:
    """`tarfile` takes a damaged or missing header for the end. Reading on also checks gzip's checksum."""
    has_end_mark = file.tell() == end + tarfile.BLOCKSIZE
    rest = file.read(CHUNK)
    if not (has_end_mark and rest) or any(rest):
        raise InputError(DAMAGED)
