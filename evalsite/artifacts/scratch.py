"""Room for files on their way into the store. It is in the installation's home, since /tmp is often small."""

import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings

from evalsite.artifacts import outages
from evalsite.artifacts.folder import DRAFT, LEAST_ROOM
from evalsite.artifacts.store import storage

PREFIX = "upload-"
KEPT = timedelta(days=1)
LEFTOVERS = (f"{PREFIX}*", "*.upload*")


def root() -> Path:
    return Path(settings.FILE_UPLOAD_TEMP_DIR)


def require_room() -> None:
    """Raises StorageUnavailable if the disk of the home, or of a folder of artifacts, is full."""
    for place in (root(), Path(storage.address)):
        with suppress(OSError):  # a bucket's address is no folder
            outages.require_room(place, LEAST_ROOM)


def take_temporary_files() -> None:
    """From now on, the libraries of this process put theirs here too."""
    tempfile.tempdir = str(root())


def new_folder(within: Path | None = None) -> Path:
    with outages.using(root()):
        return Path(tempfile.mkdtemp(prefix=PREFIX, dir=within or root()))


@contextmanager
def folder(within: Path | None = None) -> Iterator[Path]:
    made = new_folder(within)
    try:
        yield made
    finally:
        remove(made)


@contextmanager
def removed_on_failure(path: Path) -> Iterator[None]:
    try:
        yield
    except BaseException:
        remove(path)
        raise


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def remove_stale(in_use: Collection[str]) -> None:
    """What a killed process left behind, and uploads that nobody came back to."""
    oldest = time.time() - KEPT.total_seconds()
    paths = [path for pattern in LEFTOVERS for path in root().glob(pattern)]
    with suppress(outages.StorageUnavailable):
        paths += storage.drafts.glob(f"{DRAFT}*")
    for path in paths:
        with suppress(FileNotFoundError):
            if path.name not in in_use and path.stat().st_mtime < oldest:
                remove(path)
