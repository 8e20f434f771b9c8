"""Comparing all that is stored with the hashes that the database holds. It may run while the site does."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from evalsite.artifacts import reachability, store
from evalsite.artifacts.models import Artifact
from evalsite.artifacts.outages import StorageUnavailable
from evalsite.artifacts.storage import Entry
from evalsite.artifacts.store import Condition

AT_ONCE = 500


@dataclass(frozen=True)
class Finding:
    artifact: Artifact
    condition: Condition | None
    """None if this one file could not be read, though the storage could."""
    reason: str = ""


def findings() -> Iterator[Finding]:
    """One for each artifact. Raises StorageUnavailable if the storage as a whole goes away."""
    reachability.require_own()
    pool = ThreadPoolExecutor(store.READERS if store.storage.cache else 2)
    try:
        for batch in _batches():
            yield from filter(_still_stands, pool.map(_inspect, batch))
    finally:
        pool.shutdown(cancel_futures=True)


def unreferenced() -> Iterator[Entry]:
    """Files with no row. Work that was cut short leaves them, and work in progress has some for a moment."""
    entries = store.listing()
    while batch := list(islice(entries, AT_ONCE)):
        known = Artifact.objects.in_bulk([entry.sha256 for entry in batch])
        yield from (entry for entry in batch if entry.sha256 not in known)


def drop_damaged_copies() -> list[str]:
    """From this machine's cache. They are fetched again when they are next needed."""
    if (cache := store.storage.cache) is None:
        return []
    dropped = []
    for path in cache.copies():
        with suppress(FileNotFoundError), path.open("rb") as file:
            if store.hash_of(file) != path.name:
                cache.drop(path.name)
                dropped.append(path.name)
    return dropped


def _batches() -> Iterator[list[Artifact]]:
    """No query stays open while files are read."""
    last = ""
    while batch := list(Artifact.objects.filter(pk__gt=last).order_by("pk")[:AT_ONCE]):
        yield batch
        last = batch[-1].pk


def _inspect(artifact: Artifact) -> Finding:
    try:
        return Finding(artifact, store.check(artifact.pk))
    except StorageUnavailable as outage:
        reachability.require_reachable()
        return Finding(artifact, None, str(outage))


def _still_stands(finding: Finding) -> bool:
    """Its campaign may have been deleted, or its disk unmounted, since the check began."""
    if finding.condition is not Condition.MISSING:
        return True
    reachability.require_reachable()
    return Artifact.objects.filter(pk=finding.artifact.pk).exists()
