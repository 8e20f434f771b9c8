"""Putting bytes into the write-once store, and getting them back.

Whatever touches the storage raises StorageUnavailable while that is full or out of reach. Putting the right bytes
again mends a damaged artifact.
"""

import hashlib
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from enum import StrEnum
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction

from evalsite.artifacts import discards, outages, reachability
from evalsite.artifacts.folder import new_draft
from evalsite.artifacts.models import Artifact
from evalsite.artifacts.outages import StorageUnavailable
from evalsite.artifacts.storage import NAME, ArtifactStorage, Draft, Entry, name_of
from evalsite.batching import batched

WRITERS = 4
"""Each file waits for the disk or the network, and those waits can overlap."""
READERS = 8
PART = 2**20

storage = cast(ArtifactStorage, default_storage)


class DamagedArtifact(OSError):
    def __init__(self, sha256: str) -> None:
        super().__init__(
            f"The stored artifact {sha256} is missing or no longer matches its hash. Restore it from a backup."
        )
        self.sha256 = sha256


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
    rest = pieces(file)
    start = list(islice(rest, 2))
    if len(start) < 2:
        return _write(b"".join(start), expected)
    with _draft() as draft:
        artifact = copy(chain(start, rest), draft)
        _require(artifact.pk, expected)
        storage.save(name_of(artifact.pk), Draft(draft))
        if storage.cache:
            storage.cache.keep(artifact.pk, draft)
    return artifact


def put_path(path: Path) -> Artifact:
    """Hashed as it is copied, so its name is right even if the file changes. The caller saves the row."""
    with path.open("rb") as file:
        return put_file(file)


def record(artifacts: Iterable[Artifact]) -> None:
    ordered = sorted(artifacts, key=lambda artifact: artifact.sha256)
    sync(artifact.sha256 for artifact in ordered)
    for batch in batched(ordered):
        _record(batch)


def sync(hashes: Iterable[str]) -> None:
    """Before their rows are committed, or a power cut could keep the rows and lose the files' names."""
    storage.sync({name_of(sha256).partition("/")[0] for sha256 in hashes})


@transaction.atomic
def _record(artifacts: list[Artifact]) -> None:
    """A deleted campaign may have had the same bytes, whose file may have gone since it was put."""
    for sha256 in discards.withdraw([artifact.pk for artifact in artifacts]):
        if check(sha256) != Condition.SOUND:
            raise StorageUnavailable("A deleted campaign's copy of a file was removed just now. Try again.")
    Artifact.objects.bulk_create(artifacts, ignore_conflicts=True)


def hash_of(file: IO[bytes]) -> str:
    running = hashlib.sha256()
    for part in pieces(file):
        running.update(part)
    return running.hexdigest()


def read(sha256: str) -> bytes:
    return b"".join(parts(sha256))


def parts(sha256: str) -> Generator[bytes, None, None]:
    """A part at a time. If it is damaged, that is raised after the last."""
    running = hashlib.sha256()
    with _opened(sha256) as file:
        for part in pieces(file):
            running.update(part)
            yield part
    _require(running.hexdigest(), sha256)


def beginning(sha256: str, size: int) -> bytes:
    with _opened(sha256) as file:
        return file.read(size)


def ahead(hashes: Iterable[str]) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Each hash with its `parts`, in order. Where reading waits for the network, the next few are on their way."""
    if storage.cache is None:
        yield from ((sha256, parts(sha256)) for sha256 in hashes)
        return
    coming: deque[Future[tuple[str, Iterable[bytes]]]] = deque()
    with ThreadPoolExecutor(READERS) as pool:
        for sha256 in hashes:
            coming.append(pool.submit(_read_if_small, sha256))
            if len(coming) == READERS:
                yield coming.popleft().result()
        yield from (each.result() for each in coming)


def local_path(sha256: str) -> Path:
    """For artifacts too large to read whole. Open it soon. The caller checks the parts that it uses."""
    name = name_of(sha256)
    with suppress(FileNotFoundError):
        if storage.cache:
            return storage.cache.fetch(sha256, parts, partial(storage.size, name))
        if storage.exists(name):
            return Path(storage.path(name))
    raise _absence(sha256)


def read_often(sha256: str) -> bytes:
    """As `read`, but it crosses the network only once for each machine."""
    if storage.cache:
        with suppress(OSError):
            if hashlib.sha256(content := local_path(sha256).read_bytes()).hexdigest() == sha256:
                return content
        storage.cache.drop(sha256)
    return read(sha256)


def check(sha256: str) -> Condition:
    """Reads all of the stored file, and never a local copy."""
    try:
        file = storage.open(name_of(sha256))
    except FileNotFoundError:
        return Condition.MISSING
    with outages.using(storage.address), file:
        return Condition.SOUND if hash_of(file) == sha256 else Condition.DAMAGED


def listing() -> Iterator[Entry]:
    """Every stored file in order of hash, whether or not it has a row."""
    for name, size, modified in storage.entries():
        if found := NAME.fullmatch(name):
            yield Entry(found[2], size, modified)


def delete(sha256: str) -> None:
    """Only the file, if there is one. Its row must be gone first."""
    storage.delete(name_of(sha256))
    if storage.cache:
        storage.cache.drop(sha256)


def pieces(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, PART), b"")


@contextmanager
def _opened(sha256: str) -> Iterator[IO[bytes]]:
    try:
        file = storage.open(name_of(sha256))
    except FileNotFoundError:
        raise _absence(sha256) from None
    with outages.using(storage.address), file:
        yield file


def _absence(sha256: str) -> DamagedArtifact:
    """Raises StorageUnavailable instead, if it is the whole storage that is absent."""
    reachability.require_any_artifact()
    return DamagedArtifact(sha256)


def _read_if_small(sha256: str) -> tuple[str, Iterable[bytes]]:
    """A large one would hold its connection idle while it waited. Damage is raised to whoever reads the parts."""
    with suppress(DamagedArtifact), closing(parts(sha256)) as content:
        if len(start := list(islice(content, 2))) < 2:
            return sha256, start
    return sha256, parts(sha256)


@contextmanager
def _draft() -> Iterator[IO[bytes]]:
    with outages.using(storage.drafts):
        draft = new_draft(storage.drafts)
    try:
        yield draft
    finally:
        with outages.using(storage.drafts):
            draft.close()


def copy(content: Iterable[bytes], draft: IO[bytes]) -> Artifact:
    running = hashlib.sha256()
    for part in content:
        running.update(part)
        with outages.using(Path(draft.name).parent):
            draft.write(part)
            draft.flush()
    return Artifact(sha256=running.hexdigest(), size=draft.tell())


def _write(content: bytes, expected: str | None = None) -> Artifact:
    sha256 = hashlib.sha256(content).hexdigest()
    _require(sha256, expected)
    storage.save(name_of(sha256), ContentFile(content))
    return Artifact(sha256=sha256, size=len(content))


def _require(sha256: str, expected: str | None) -> None:
    if expected not in (None, sha256):
        raise DamagedArtifact(str(expected))
