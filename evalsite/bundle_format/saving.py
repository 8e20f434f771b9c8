"""Putting a bundle's files on disk. An older bundle there is replaced, and nothing else is lost."""

import fcntl
import filecmp
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import IO

from evalsite.bundle_format import layout
from evalsite.bundle_format.listing import Content, Files, Listing
from evalsite.bundle_format.zipping import zipped
from solver.errors import InputError

JOURNAL = ".bundle-unfinished"
"""Lists what has been written so far, so that a write that was cut short can be cleared up by the next."""
DRAFT = ".bundle-part"
LOCK = ".bundle-lock"
LISTED = re.compile(rb'\s*("(?:[^"\\]|\\.)*"): "([0-9a-f]{64})",?\s*')


def is_zip(path: Path) -> bool:
    return path.suffix.lower() == ".zip" and not path.is_dir()


def require_usable(path: Path) -> None:
    """Raises InputError if writing a bundle there would replace something else."""
    if is_zip(path) and path.exists() and not (path.is_file() and _is_zipped_bundle(path)):
        raise InputError(f"{path} exists, and is not a bundle. Choose another name.")
    if not is_zip(path) and path.exists() and not path.is_dir():
        raise InputError(f"{path} is not a folder. Choose a folder, or a name that ends in .zip.")


def save(files: Files, path: Path) -> None:
    require_usable(path)
    folder = path.parent if is_zip(path) else path
    folder.mkdir(parents=True, exist_ok=True)
    with _alone_in(folder):
        _save_zip(files, path) if is_zip(path) else _save_folder(files, path.resolve())


@contextmanager
def _alone_in(folder: Path) -> Iterator[None]:
    """No lock file is left in a user's folder, so a writer that waited may get one that has gone, and asks again."""
    lock = folder / LOCK
    while True:
        with lock.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            if _is_at(file, lock):
                try:
                    yield
                finally:
                    lock.unlink(missing_ok=True)
                return


def _is_at(file: IO[bytes], path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


def _is_zipped_bundle(path: Path) -> bool:
    """Ours begin with their description, so the directory need not be read."""
    with path.open("rb") as file:
        start = file.read(30 + len(layout.CAMPAIGN))
    return not start or (start.startswith(b"PK\x03\x04") and start.endswith(layout.CAMPAIGN.encode()))


def _save_zip(files: Files, path: Path) -> None:
    draft = path.with_name(DRAFT)
    try:
        _write(draft, zipped(files))
        with draft.open("rb") as file:
            os.fsync(file.fileno())  # it may be all that is kept of a campaign which is deleted next
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _save_folder(files: Files, root: Path) -> None:
    with closing(Listing()) as earlier:
        for name, sha256 in _listed_in(root):
            earlier.note(name, sha256)
        with (root / JOURNAL).open("ab", buffering=0) as journal:
            folder = _Folder(root, earlier, journal)
            try:
                for name, content in files:
                    folder.put(name, content)
            finally:
                (root / DRAFT).unlink(missing_ok=True)
        for name, sha256 in earlier:
            _remove_if_ours(root, name, sha256)
    (root / JOURNAL).unlink()


class _Folder:
    def __init__(self, root: Path, earlier: Listing, journal: IO[bytes]) -> None:
        self._root, self._draft, self._earlier, self._journal = root, root / DRAFT, earlier, journal
        self._made: set[str] = set()
        if _is_manifest(root / layout.MANIFEST):
            earlier.note(layout.MANIFEST, "")

    def put(self, name: str, content: Content) -> None:
        path, is_ours = self._place(name), self._earlier.take(name) is not None
        sha256 = _write(self._draft, content)
        if not is_ours and path.exists() and not filecmp.cmp(path, self._draft, shallow=False):
            _set_aside(path)
        self._journal.write(f'{json.dumps(name)}: "{sha256}"\n'.encode())
        self._draft.replace(path)

    def _place(self, name: str) -> Path:
        if (inner := name.rpartition("/")[0]) not in self._made:
            (self._root / inner).mkdir(parents=True, exist_ok=True)
            self._made.add(inner)
        return self._root / name


def _write(path: Path, content: Content) -> str:
    running = hashlib.sha256()
    with path.open("wb") as file:
        for part in content:
            running.update(part)
            file.write(part)
    return running.hexdigest()


def _set_aside(path: Path) -> None:
    """A user's own file has a name that the bundle needs."""
    names = (path.with_name(f"{path.name}.kept-{number}") for number in count(1))
    path.rename(next(name for name in names if not name.exists()))


def _is_manifest(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        return re.match(rb'\{\s*"format": \d+,\s*"files": \{', file.read(64)) is not None
    return False


def _listed_in(root: Path) -> Iterator[tuple[str, str]]:
    """Both lists have a file to a line, and are read so."""
    lists = [root / layout.MANIFEST] * _is_manifest(root / layout.MANIFEST) + [root / JOURNAL]
    for path in filter(Path.is_file, lists):
        with path.open("rb") as file:
            for found in filter(None, map(LISTED.fullmatch, file)):
                with suppress(ValueError):
                    if layout.is_inside(name := json.loads(found[1])):
                        yield name, found[2].decode()


def _remove_if_ours(root: Path, name: str, sha256: str) -> None:
    """One that has been changed since is its user's. A folder goes with its last file."""
    path = root / name
    with suppress(OSError):
        with path.open("rb") as file:
            is_ours = path.resolve() == path and hashlib.file_digest(file, "sha256").hexdigest() == sha256
        if is_ours:
            path.unlink()
            for folder in Path(name).parents[:-1]:
                (root / folder).rmdir()
