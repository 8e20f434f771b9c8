"""Room for files on their way into the store. It is in the installation's home, since /tmp is often small."""

import shutil
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings

PREFIX = "upload-"
KEPT = timedelta(days=1)
LEFTOVERS = (f"incoming/{PREFIX}*", "incoming/*.upload*", "artifacts/.part-*")


def root() -> Path:
    return Path(settings.FILE_UPLOAD_TEMP_DIR)


def take_temporary_files() -> None:
    """From now on, the libraries of this process put theirs here too."""
    tempfile.tempdir = str(root())


def new_folder(within: Path | None = None) -> Path:
    return Path(tempfile.mkdtemp(prefix=PREFIX, dir=within or root()))


@contextmanager
def folder(within: Path | None = None) -> Iterator[Path]:
    made = new_folder(within)
    try:
        yield made
    finally:
        remove(made)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def remove_stale(in_use: Collection[str]) -> None:
    """What a killed process left behind, and uploads that nobody came back to."""
    oldest = time.time() - KEPT.total_seconds()
    for path in [path for pattern in LEFTOVERS for path in settings.HOME.glob(pattern)]:
        with suppress(FileNotFoundError):
            if path.name not in in_use and path.stat().st_mtime < oldest:
                remove(path)
