"""Batch folders as zip files, which is how a browser sends and gets a folder."""

import shutil
import zipfile
import zlib
from pathlib import Path, PurePosixPath
from typing import IO

from solver.batch.folder import IDENTITY, RESULTS, SUMMARY
from solver.errors import InputError

MOST_BYTES = 4 * 2**30
MOST_FILES = 200_000


def pack(folder: Path, archive: IO[bytes]) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for path in sorted(folder.rglob("[!.]*.*")):
            packed.write(path, path.relative_to(folder.parent))


def unpack(archive: IO[bytes], folder: Path) -> None:
    """Write just a batch's own files into `folder`. No name in the archive is used as a path."""
    try:
        with zipfile.ZipFile(archive) as packed:
            (folder / RESULTS).mkdir()
            for name, member in _batch_members(packed).items():
                with packed.open(member) as source, (folder / name).open("wb") as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        if isinstance(error, InputError):
            raise
        raise InputError(
            f"This zip file cannot be read ({error}). Zip the batch folder and try again."
        ) from None


def _batch_members(packed: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    files = {PurePosixPath(member.filename.replace("\\", "/")): member for member in packed.infolist()}
    roots = [path.parent for path in files if path.name == SUMMARY and "__MACOSX" not in path.parts]
    if len(roots) != 1:
        raise InputError(
            f"The zip file should hold one {SUMMARY}, but it has {len(roots)}. Zip one batch folder."
        )
    members = {}
    for path, member in files.items():
        if path.parent == roots[0] and path.name in (SUMMARY, IDENTITY):
            members[path.name] = member
        elif path.parent == roots[0] / RESULTS and path.suffix == ".mat":
            members[f"{RESULTS}/{path.name}"] = member
    if len(members) > MOST_FILES or sum(member.file_size for member in members.values()) > MOST_BYTES:
        limits = f"{MOST_FILES:,} files or {MOST_BYTES // 2**30} GB"
        raise InputError(f"The batch unpacks to more than {limits}. Import it with `counterproof run`.")
    return members
