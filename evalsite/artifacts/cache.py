"""This machine's copies of large artifacts that are kept elsewhere. Any number of processes may share it.

A copy gets its name only once its hash is known to be right, and is never written again. A process that has one open
or mapped keeps it even if it is dropped.
"""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from django.core.files import File
from filelock import FileLock, Timeout

from evalsite.artifacts import outages
from evalsite.artifacts.folder import new_draft, publish

IN_USE_SECONDS = 300
"""A copy that was asked for so lately is spared, as whoever asked may not have opened it yet."""
PATIENCE_SECONDS = 300
SEALED = 10**9
"""The time of modification that every copy is given, so that any later write to it shows."""


@dataclass(frozen=True)
class Cache:
    folder: Path
    most_bytes: int

    def fetch(self, sha256: str, parts: Callable[[str], Iterator[bytes]], size: Callable[[], int]) -> Path:
        """`parts` must raise if the bytes do not have this hash."""
        with outages.using(self.folder):
            if not self._use(sha256):
                with self._turn(sha256):
                    if not self._use(sha256):
                        self._download(sha256, parts(sha256), size())
        return self.folder / sha256

    def keep(self, sha256: str, draft: IO[bytes] | File) -> None:
        with outages.using(self.folder):
            publish(draft, self.folder / sha256)
            os.utime(self.folder / sha256, (time.time(), SEALED))
            self._make_room(0)

    def drop(self, sha256: str) -> None:
        with outages.using(self.folder):
            (self.folder / sha256).unlink(missing_ok=True)

    def copies(self) -> list[Path]:
        return sorted(self.folder.glob("[0-9a-f]" * 64))

    def _use(self, sha256: str) -> bool:
        with suppress(FileNotFoundError):
            if (self.folder / sha256).stat().st_mtime == SEALED:
                os.utime(self.folder / sha256, (time.time(), SEALED))
                return True
        return False

    @contextmanager
    def _turn(self, sha256: str) -> Iterator[None]:
        """It only saves downloading twice, so a process that is frozen with it holds nobody up for good."""
        (self.folder / "locks").mkdir(parents=True, exist_ok=True)
        with ExitStack() as stack:
            with suppress(Timeout):
                stack.enter_context(FileLock(self.folder / "locks" / sha256[:2], PATIENCE_SECONDS))
            yield

    def _download(self, sha256: str, parts: Iterator[bytes], size: int) -> None:
        self._make_room(size)
        outages.require_room(self.folder, size)
        with new_draft(self.folder) as draft:
            draft.writelines(parts)
            self.keep(sha256, draft)

    def _make_room(self, size: int) -> None:
        found = sorted(self._usage())
        excess = size + sum(taken for _, taken, _ in found) - self.most_bytes
        excess = max(excess, size - shutil.disk_usage(self.folder).free)
        for used, taken, path in found:
            if excess > 0 and used < time.time() - IN_USE_SECONDS:
                path.unlink(missing_ok=True)
                excess -= taken

    def _usage(self) -> Iterator[tuple[float, int, Path]]:
        for path in self.copies():
            with suppress(FileNotFoundError):
                found = path.stat()
                yield found.st_atime, found.st_size, path
