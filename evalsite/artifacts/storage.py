"""What the store asks of a place, beyond Django's storage API."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from django.core.files import File
from django.core.files.storage import Storage

if TYPE_CHECKING:
    from evalsite.artifacts.cache import Cache

NAME = re.compile(r"([0-9a-f]{2})/(\1[0-9a-f]{62})")


def name_of(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"


@dataclass(frozen=True)
class Entry:
    sha256: str
    size: int
    modified: datetime
    """When these bytes were last put, even if they were there already."""


class Draft(File):
    """A finished temporary file in the storage's `drafts` folder, which it may keep without copying it."""


class ArtifactStorage(Storage):
    """A file appears whole or not at all. Its name is its hash, so saving it again can only mend it.

    An absent file raises FileNotFoundError. Every other failure raises StorageUnavailable.
    """

    is_shared = False
    """Whether processes with different homes may be using it."""
    cache: "Cache | None" = None
    """Where this machine has copies, unless the files themselves are on it."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    @property
    def address(self) -> str:
        raise NotImplementedError

    @property
    def drafts(self) -> Path:
        raise NotImplementedError

    def entries(self, folder: str = "") -> Iterator[tuple[str, int, datetime]]:
        """The name, size and time of each file at any depth, in order of name."""
        raise NotImplementedError

    def sync(self, folders: Iterable[str]) -> None:
        """Make the names that were saved in these outlast a power cut. A bucket has by the time it answers."""

    def require_reachable(self) -> None:
        raise NotImplementedError

    def probe(self) -> None:
        """Raises StorageUnavailable, within a few seconds, if it cannot be used."""
        raise NotImplementedError
