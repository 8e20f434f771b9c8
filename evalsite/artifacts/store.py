"""Putting bytes into the write-once store, and getting them back."""

import hashlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from evalsite.artifacts.models import Artifact

WRITERS = 4
"""Each file waits for the disk, and those waits can overlap."""


class DamagedArtifact(OSError):
    def __init__(self, sha256: str) -> None:
        super().__init__(
            f"The stored artifact {sha256} is missing or no longer matches its hash. Restore it from a backup."
        )


def put(content: bytes) -> Artifact:
    return put_all([content])[0]


def put_all(contents: Iterable[bytes]) -> list[Artifact]:
    """Each file is on disk before its row exists, so no row ever points at nothing."""
    with ThreadPoolExecutor(WRITERS) as pool:
        artifacts = list(pool.map(_write, contents))
    Artifact.objects.bulk_create(artifacts, ignore_conflicts=True)
    return artifacts


def read(sha256: str) -> bytes:
    try:
        with default_storage.open(_name(sha256)) as file:
            content: bytes = file.read()
    except FileNotFoundError:
        raise DamagedArtifact(sha256) from None
    if hashlib.sha256(content).hexdigest() != sha256:
        raise DamagedArtifact(sha256)
    return content


def local_path(sha256: str) -> Path:
    """For artifacts too large to read whole. The caller checks the parts that it uses."""
    return Path(default_storage.path(_name(sha256)))


def _write(content: bytes) -> Artifact:
    sha256 = hashlib.sha256(content).hexdigest()
    if not default_storage.exists(_name(sha256)):
        default_storage.save(_name(sha256), ContentFile(content))
    return Artifact(sha256=sha256, size=len(content))


def _name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"
