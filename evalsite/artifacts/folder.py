"""Artifacts in a folder."""

import errno
import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import IO

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from evalsite.artifacts import outages
from evalsite.artifacts.storage import ArtifactStorage, Draft

DRAFT = ".part-"
LEAST_ROOM = 2**20


class WriteOnceFolder(ArtifactStorage, FileSystemStorage):
    def __init__(self, location: Path, is_shared: bool = False) -> None:
        FileSystemStorage.__init__(self, location)
        self.is_shared = is_shared
        self._landmark: Path | None = None
        """A folder that was seen inside. None is ever removed, so without it this is a bare mount point."""

    @property
    def address(self) -> str:
        return str(self.location)

    @property
    def drafts(self) -> Path:
        self.require_reachable()
        return Path(self.location)

    def _open(self, name: str, mode: str = "rb") -> File:
        with outages.using(self.address), suppress(FileNotFoundError):
            return File(Path(self.path(name)).open(mode))
        raise FileNotFoundError(name)

    def _save(self, name: str, content: File) -> str:
        path = Path(self.path(name))
        with outages.using(self.address):
            if isinstance(content, Draft):
                publish(content, path)
            else:
                with new_draft(self.drafts) as draft:
                    draft.writelines(content.chunks())
                    publish(draft, path)
        self._landmark = self._landmark or path.parent
        return name

    def delete(self, name: str) -> None:
        with outages.using(self.address):
            Path(self.path(name)).unlink(missing_ok=True)

    def exists(self, name: str) -> bool:
        with outages.using(self.address):
            return Path(self.path(name)).is_file()

    def entries(self, folder: str = "") -> Iterator[tuple[str, int, datetime]]:
        with outages.using(self.address), suppress(FileNotFoundError):
            for path in sorted(Path(self.path(folder)).iterdir()):
                name = path.relative_to(self.location).as_posix()
                if path.is_dir():
                    yield from self.entries(name)
                elif not path.name.startswith(DRAFT):
                    with suppress(FileNotFoundError):
                        found = path.stat()
                        yield name, found.st_size, datetime.fromtimestamp(found.st_mtime, UTC)

    def sync(self, folders: Iterable[str]) -> None:
        paths = [self.path(folder) for folder in folders]
        with outages.using(self.address):
            for path in [*paths, self.address] if paths else []:
                _sync_folder(path)

    def require_reachable(self) -> None:
        """Making a shared one would hide that its disk is not mounted, and put evidence where nobody sees it."""
        with outages.using(self.address):
            if self.is_shared:
                self._require_mounted(Path(self.location))

    def _require_mounted(self, root: Path) -> None:
        if not root.is_dir():
            raise outages.StorageUnavailable(f"{root} is not a folder. Mount its disk, or create it.")
        self._landmark = self._landmark or next(root.glob("[0-9a-f][0-9a-f]"), None)
        if self._landmark and not self._landmark.is_dir():
            raise outages.StorageUnavailable(f"{root} has lost what it held. Check that its disk is mounted.")

    def probe(self) -> None:
        with outages.using(self.address):
            self.drafts.mkdir(parents=True, exist_ok=True)
            outages.require_room(self.drafts, LEAST_ROOM)
            new_draft(self.drafts).close()


def new_draft(folder: Path) -> IO[bytes]:
    folder.mkdir(parents=True, exist_ok=True)
    return tempfile.NamedTemporaryFile(dir=folder, prefix=DRAFT)


def publish(draft: IO[bytes] | File, path: Path) -> None:
    """Give a finished temporary file its lasting name. A sound file of that name stays as it is."""
    source = Path(str(draft.name))
    draft.flush()
    if _is_same(source, path):
        with suppress(PermissionError):  # another user's file, in a folder that they share
            os.utime(path)
        return
    os.fsync(draft.fileno())
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, path)
    except FileExistsError:
        spare = source.with_name(DRAFT + secrets.token_hex(8))
        os.link(source, spare)
        spare.replace(path)


def _sync_folder(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network disks cannot be asked
            raise
    finally:
        os.close(descriptor)


def _is_same(first: Path, second: Path) -> bool:
    """One that cannot be read is as good as damaged."""
    with suppress(OSError), first.open("rb") as one, second.open("rb") as other:
        pieces = (iter(partial(file.read, 2**20), b"") for file in (one, other))
        return all(mine == theirs for mine, theirs in zip_longest(*pieces))
    return False
