"""A folder or a zip file as its members by name. No name in an archive is ever used as a path."""

import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO

from solver.datasets.npz import DAMAGE
from solver.errors import InputError
from solver.files import read_file

MOST_BYTES = 2**30
MOST_FILES = 200_000

Members = Mapping[PurePosixPath, Callable[[], bytes]]


@contextmanager
def members_of(source: Path | IO[bytes]) -> Iterator[Members]:
    if isinstance(source, Path) and source.is_dir():
        yield _in_folder(source)
        return
    with _open_zip(source) as archive:
        yield _in_zip(archive)


def _in_folder(folder: Path) -> Members:
    paths = list(islice(filter(Path.is_file, folder.rglob("*")), MOST_FILES + 1))
    _require_modest([path.stat().st_size for path in paths])
    named = {PurePosixPath(path.relative_to(folder).as_posix()): path for path in sorted(paths)}
    return {name: partial(read_file, path) for name, path in named.items() if not _is_litter(name)}


def _open_zip(source: Path | IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(source)
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"It cannot be read: {error.strerror}. Check the path.") from None
    except (ValueError, *DAMAGE):
        raise InputError(
            "This is not a whole NPZ or zip file. Save the candidates with "
            "np.savez(path, images=..., indexes=...), or zip a folder of images."
        ) from None


def _in_zip(archive: zipfile.ZipFile) -> Members:
    _require_modest([member.file_size for member in archive.infolist()])
    named = {PurePosixPath(member.filename.replace("\\", "/")): member for member in archive.infolist()}
    files = sorted(name for name, member in named.items() if not member.is_dir() and not _is_litter(name))
    return {name: partial(_unzip, archive, named[name]) for name in files}


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Only these two methods can be stopped at the declared size, whatever the stream would expand to."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{member.filename} has an unusual compression. Zip it with the default settings.")
    try:
        with archive.open(member) as file:
            return file.read(member.file_size + 1)
    except (ValueError, *DAMAGE) as error:
        raise InputError(f"{member.filename} cannot be unzipped ({error}). Zip it again.") from None


def _require_modest(sizes: list[int]) -> None:
    if len(sizes) > MOST_FILES or sum(sizes) > MOST_BYTES:
        limits = f"{MOST_FILES:,} files or {MOST_BYTES / 2**30:g} GB"
        raise InputError(f"It unpacks to more than {limits}. Import it in parts.")


def _is_litter(name: PurePosixPath) -> bool:
    return any(part.startswith(".") or part == "__MACOSX" for part in name.parts)
