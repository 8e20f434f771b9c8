"""Writing a backup's file, which gets its name only once it is whole and on disk."""

import hashlib
import os
import tarfile
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from evalsite.artifacts.store import DamagedArtifact
from evalsite.keeping import layout
from solver.errors import InputError

DRAFT = ".unfinished-backup-"


class Writer:
    """`tarfile` only spells the headers, since it would remember every member and cannot take one back."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._tally = file, layout.Tally()

    def add_file(self, name: str, content: bytes) -> None:
        self._add(name, len(content), [content])
        self._tally.add_file(name, hashlib.sha256(content).hexdigest())

    def add_artifact(self, sha256: str, size: int, parts: Iterable[bytes]) -> bool:
        """False, and nothing is added, if it turns out to be damaged."""
        start = self._file.tell()
        try:
            if self._add(layout.artifact_name(sha256), size, parts) == size:
                self._tally.add_artifact(sha256)
                return True
        except DamagedArtifact:
            pass
        self._file.seek(start)
        self._file.truncate()
        return False

    def finish(self, missing: list[str]) -> layout.Manifest:
        manifest = self._tally.manifest(missing)
        content = manifest.model_dump_json(indent=1).encode()
        self._add(layout.MANIFEST, len(content), [content])
        self._file.write(bytes(2 * tarfile.BLOCKSIZE))
        return manifest

    def _add(self, name: str, size: int, parts: Iterable[bytes]) -> int:
        header = tarfile.TarInfo(name)
        header.size, header.mode, header.mtime = size, 0o600, int(time.time())
        self._file.write(header.tobuf(tarfile.GNU_FORMAT))
        written = sum(map(self._file.write, parts))
        self._file.write(bytes(-written % tarfile.BLOCKSIZE))
        return written


@contextmanager
def new_backup(path: Path) -> Iterator[Writer]:
    """Only its owner can read it. It never replaces a file."""
    _require_free(path)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=DRAFT)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield Writer(file)
            file.flush()
            os.fsync(descriptor)
        _publish(Path(name), path)
    finally:
        Path(name).unlink(missing_ok=True)


def _require_free(path: Path) -> None:
    if os.path.lexists(path):
        raise InputError(f"{path} exists, and a backup replaces nothing. Give a new name, or a folder.")


def _publish(draft: Path, path: Path) -> None:
    try:
        os.link(draft, path)
    except OSError:  # the name has been taken since, or this disk has no hard links
        _require_free(path)
        draft.rename(path)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
