"""Putting bytes into the write-once store, and getting them back."""

import hashlib
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import IO

from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage

from evalsite.artifacts.models import Artifact
from evalsite.artifacts.storage import publish

WRITERS = 4
"""Each file waits for the disk, and those waits can overlap."""
PART = 2**20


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
    record(artifacts)
    return artifacts


def put_file(file: IO[bytes]) -> Artifact:
    """Only the file is stored, a part at a time. The caller saves the row."""
    artifact = Artifact(sha256=hash_of(file), size=file.tell())
    if not default_storage.exists(_name(artifact.pk)):
        default_storage.save(_name(artifact.pk), File(file))
    return artifact


def put_path(path: Path) -> Artifact:
    """Hashed as it is copied, so its name is right even if the file changes. The caller saves the row."""
    root, running = Path(default_storage.path("")), hashlib.sha256()
    root.mkdir(parents=True, exist_ok=True)
    with path.open("rb") as file, tempfile.NamedTemporaryFile(dir=root, prefix=".part-") as draft:
        for part in iter(partial(file.read, PART), b""):
            running.update(part)
            draft.write(part)
        publish(draft, local_path(running.hexdigest()))
        return Artifact(sha256=running.hexdigest(), size=draft.tell())


def record(artifacts: Iterable[Artifact]) -> None:
    Artifact.objects.bulk_create(artifacts, ignore_conflicts=True)


def hash_of(file: IO[bytes]) -> str:
    running = hashlib.sha256()
    for part in iter(partial(file.read, PART), b""):
        running.update(part)
    return running.hexdigest()


def read(sha256: str) -> bytes:
    with _open(sha256) as file:
        content = file.read()
    if hashlib.sha256(content).hexdigest() != sha256:
        raise DamagedArtifact(sha256)
    return content


def parts(sha256: str) -> Iterator[bytes]:
    """A part at a time. If it is damaged, that is raised after the last."""
    running = hashlib.sha256()
    with _open(sha256) as file:
        for part in iter(partial(file.read, PART), b""):
            running.update(part)
            yield part
    if running.hexdigest() != sha256:
        raise DamagedArtifact(sha256)


def beginning(sha256: str, size: int) -> bytes:
    with _open(sha256) as file:
        return file.read(size)


def local_path(sha256: str) -> Path:
    """For artifacts too large to read whole. The caller checks the parts that it uses."""
    return Path(default_storage.path(_name(sha256)))


def _open(sha256: str) -> IO[bytes]:
    try:
        return local_path(sha256).open("rb")
    except FileNotFoundError:
        raise DamagedArtifact(sha256) from None


def _write(content: bytes) -> Artifact:
    sha256 = hashlib.sha256(content).hexdigest()
    if not default_storage.exists(_name(sha256)):
        default_storage.save(_name(sha256), ContentFile(content))
    return Artifact(sha256=sha256, size=len(content))


def _name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"
