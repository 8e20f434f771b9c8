"""Batch folders as zip files, which is how a browser sends and gets a folder."""

import zipfile
from pathlib import Path, PurePosixPath
from typing import IO

from solver.archives import open_archive
from solver.batch.folder import IDENTITY, RESULTS, SUMMARY
from solver.errors import InputError


def pack(folder: Path, archive: IO[bytes]) -> None:
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        for path in sorted(folder.rglob("[!.]*.*")):
            packed.write(path, path.relative_to(folder.parent))


def unpack(source: IO[bytes], folder: Path) -> None:
    """Write just a batch's own files into `folder`."""
    with open_archive(source) as archive:
        (folder / RESULTS).mkdir()
        for own, name in _batch_members(archive.names).items():
            try:
                with (folder / own).open("wb") as target:
                    archive.copy(name, target)
            except OSError as error:
                raise InputError(f"{name[:120]} cannot be unpacked: {error.strerror}.") from None


def _batch_members(names: list[str]) -> dict[str, str]:
    """By their paths in a batch folder."""
    paths = list(map(PurePosixPath, names))
    roots = [path.parent for path in paths if path.name == SUMMARY]
    if len(roots) != 1:
        raise InputError(
            f"The zip file should hold one {SUMMARY}, but it has {len(roots)}. Zip one batch folder."
        )
    tables = [path for path in paths if path.parent == roots[0] and path.name in (SUMMARY, IDENTITY)]
    results = [path for path in paths if path.parent == roots[0] / RESULTS and path.suffix == ".mat"]
    return {str(path.relative_to(roots[0])): str(path) for path in tables + results}
