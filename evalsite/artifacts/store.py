"""Putting bytes into the write-once store, and getting them back.

Whatever touches the storage raises StorageUnavailable while that is full or out of reach. Putting the right bytes
again mends a damaged artifact.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from enum import StrEnum
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from evalsite.artifacts import outages
from evalsite.artifacts.folder import new_draft
from evalsite.artifacts.models import Artifact
from evalsite.artifacts.outages import StorageUnavailable
from evalsite.artifacts.storage import ArtifactStorage, Draft, Entry

WRITERS = 4
"""Each file waits for the disk or the network, and those waits can overlap."""
PART = 2**20
NAME = re.compile(r"([0-9a-f]{2})/(\1[0-9a-f]{62})")

storage = cast(ArtifactStorage, default_storage)


class DamagedArtifact(OSError):
    def __init__(self, sha256: str) -> None:
        super().__init__(
            f"The stored artifact {sha256} is missing or no longer matches its hash. Restore it from a backup."
        )
        self.sha256 = sha256


class MissingArtifact(DamagedArtifact):
    pass


class Condition(StrEnum):
    SOUND = "sound"
    MISSING = "missing"
    DAMAGED = "damaged"


def put(content: bytes) -> Artifact:
    artifact = _write(content)
    record([artifact])
    return artifact


def put_all(contents: Iterable[bytes]) -> list[Artifact]:
    """Each file is stored before its row exists, so no row ever points at nothing."""
    with ThreadPoolExecutor(WRITERS) as pool:
        artifacts = list(pool.map(_write, contents))
    record(artifacts)
    return artifacts


def put_file(file: IO[bytes], expected: str | None = None) -> Artifact:
    """Read once, from where it stands, a part at a time. The caller saves the row.

    If it does not have the `expected` hash, nothing is stored and DamagedArtifact is raised.
    """
    pieces = _pieces(file)
    start = list(islice(pieces, 2))
    if len(start) < 2:
        return _write(b"".join(start), expected)
    with _draft() as draft:
        artifact = _copy(chain(start, pieces), draft)
        _require(artifact.pk, expected)
        storage.save(_name(artifact.pk), Draft(draft))
    return artifact


def put_path(path: Path) -> Artifact:
    """Hashed as it is copied, so its name is right even if the file changes. The caller saves the row."""
    with path.open("rb") as file:
        return put_file(file)


def record(artifacts: Iterable[Artifact]) -> None:
    Artifact.objects.bulk_create(artifacts, ignore_conflicts=True)


def hash_of(file: IO[bytes]) -> str:
    running = hashlib.sha256()
    for part in _pieces(file):
        running.update(part)
    return running.hexdigest()


def read(sha256: str) -> bytes:
    return b"".join(parts(sha256))


def parts(sha256: str) -> Iterator[bytes]:
    """A part at a time. If it is damaged, that is raised after the last."""
    running = hashlib.sha256()
    with _opened(sha256) as file:
        for part in _pieces(file):
            running.update(part)
            yield part
    _require(running.hexdigest(), sha256)


def beginning(sha256: str, size: int) -> bytes:
    with _opened(sha256) as file:
        return file.read(size)


def local_path(sha256: str) -> Path:
    """For artifacts too large to read whole. The caller checks the parts that it uses."""
    return Path(storage.path(_name(sha256)))


def check(sha256: str) -> Condition:
    """Reads all of the stored file, and never a local copy."""
    try:
        for _ in parts(sha256):
            pass
    except DamagedArtifact as error:
        return Condition.MISSING if isinstance(error, MissingArtifact) else Condition.DAMAGED
    return Condition.SOUND


def listing() -> Iterator[Entry]:
    """Every stored file in order of hash, whether or not it has a row."""
    for name, size, modified in storage.entries():
        if found := NAME.fullmatch(name):
            yield Entry(found[2], size, modified)


def delete(sha256: str) -> None:
    """Only the file, if there is one. Its row must be gone first."""
    storage.delete(_name(sha256))


def probe() -> None:
    """Cheap enough for a health check. Raises StorageUnavailable."""
    storage.probe()


def _pieces(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, PART), b"")


@contextmanager
def _opened(sha256: str) -> Iterator[IO[bytes]]:
    try:
        file = storage.open(_name(sha256))
    except FileNotFoundError:
        raise _absence(sha256) from None
    with outages.using(storage.address), file:
        yield file


def _absence(sha256: str) -> Exception:
    """A disk that is not mounted looks like an empty folder, and a mistyped address like an empty bucket."""
    if next(storage.entries(), None):
        return MissingArtifact(sha256)
    advice = "Check that its disk is mounted, and that every machine has the same COUNTERPROOF_STORAGE_URL"
    return StorageUnavailable(f"{storage.address} holds no artifacts at all. {advice}.")


@contextmanager
def _draft() -> Iterator[IO[bytes]]:
    with outages.using(storage.drafts):
        draft = new_draft(storage.drafts)
    try:
        yield draft
    finally:
        with outages.using(storage.drafts):
            draft.close()


def _copy(pieces: Iterable[bytes], draft: IO[bytes]) -> Artifact:
    running = hashlib.sha256()
    for part in pieces:
        running.update(part)
        with outages.using(storage.drafts):
            draft.write(part)
            draft.flush()
    return Artifact(sha256=running.hexdigest(), size=draft.tell())


def _write(content: bytes, expected: str | None = None) -> Artifact:
    sha256 = hashlib.sha256(content).hexdigest()
    _require(sha256, expected)
    storage.save(_name(sha256), ContentFile(content))
    return Artifact(sha256=sha256, size=len(content))


def _require(sha256: str, expected: str | None) -> None:
    if expected not in (None, sha256):
        raise DamagedArtifact(str(expected))


def _name(sha256: str) -> str:
    return f"{sha256[:2]}/{sha256}"
