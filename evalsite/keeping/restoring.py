"""Restoring a backup into an empty installation, or mending a live one's artifacts from it."""

import io
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from gzip import BadGzipFile
from typing import IO

from django.core.exceptions import ValidationError
from django.db import DataError, IntegrityError, ProgrammingError
from django.db.models import F, Max

from evalsite.artifacts import reachability, store
from evalsite.artifacts.models import Artifact
from evalsite.campaigns.models import Campaign, Job, JobStatus, Tombstone
from evalsite.keeping import layout, reading, replacing, rows
from evalsite.keeping.reading import Backup
from evalsite.keeping.schema import TRANSIENT, Schema
from solver.errors import InputError

UNFIT = (
    *(DataError, IntegrityError, ProgrammingError, ValidationError),
    *(ValueError, TypeError, LookupError, OverflowError, RecursionError, BadGzipFile, EOFError, zlib.error),
)
"""What rows can raise that match their hashes, and yet were not written for these tables."""
AHEAD = 4 * store.WRITERS


@dataclass(frozen=True)
class Restored:
    manifest: layout.Manifest
    was_upgraded: bool
    replaced: str | None
    """The name of the administrator that the empty installation had made for itself."""


def restore(backup: Backup) -> Restored:
    """Raises InputError, and changes no row, unless all of it can be restored."""
    replacing.require_empty()
    reachability.require_reachable()
    manifest = backup.verify()
    schema = _schema_of(backup)
    with replacing.all_or_nothing():
        replaced = replacing.drop_tables()
        with _explained(backup), replacing.new_tables(schema):
            _load_rows(backup, schema)
        replacing.upgrade()
        _retire_deleted_numbers()
        Job.objects.filter(status=JobStatus.LEASED).update(status=JobStatus.QUEUED, token=F("token") + 1)
        _put_artifacts(backup, lambda _: True)
    return Restored(manifest, not schema.is_latest, replaced)


def repair(backup: Backup) -> int:
    """How many damaged or missing artifacts were put back. No row changes."""
    backup.verify()

    def is_wanted(sha256: str) -> bool:
        is_known = Artifact.objects.filter(pk=sha256).exists()
        return is_known and store.check(sha256) != store.Condition.SOUND

    return _put_artifacts(backup, is_wanted)


def _schema_of(backup: Backup) -> Schema:
    told = backup.description
    schema = Schema.after(told.migrations)
    if schema.unknown:
        raise backup.fault(
            f"comes from a newer release ({told.release}, with the migration {schema.unknown[0]}). "
            "Upgrade Counterproof to restore it."
        )
    if {label: each for label, each in told.columns.items() if label not in TRANSIENT} != schema.columns:
        raise backup.fault(
            f"has other tables than its migrations make. Restore it with release {told.release}."
        )
    return schema


def _load_rows(backup: Backup, schema: Schema) -> None:
    for name, file in backup.members():
        if (found := layout.ROWS.fullmatch(name)) and found[1] not in TRANSIENT:
            rows.load(schema.lasting[found[1]], file)


def _retire_deleted_numbers() -> None:
    """Otherwise an old link to a deleted campaign could come to show a new one."""
    if last := Tombstone.objects.aggregate(last=Max("number"))["last"]:
        replacing.number_after(Campaign, last)


@contextmanager
def _explained(backup: Backup) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise backup.fault(f"does not fit this database: {error}") from None
    except UNFIT as error:
        reason = " ".join(str(error).split())[:300]
        raise backup.fault(
            f"has rows that this database refuses ({reason}). {reading.ANOTHER_COPY}"
        ) from None


def _put_artifacts(backup: Backup, is_wanted: Callable[[str], bool]) -> int:
    count, waiting, one_in_each_folder = 0, deque[Future[Artifact]](), {}
    with ThreadPoolExecutor(store.WRITERS) as pool:
        for name, file in backup.members():
            if (found := layout.ARTIFACT.fullmatch(name)) and is_wanted(found[1]):
                count += 1
                one_in_each_folder[found[1][:2]] = found[1]
                waiting.extend(_put(pool, file, found[1]))
            if len(waiting) > AHEAD:
                waiting.popleft().result()
        for each in waiting:
            each.result()
    store.sync(one_in_each_folder.values())
    return count


def _put(pool: ThreadPoolExecutor, file: IO[bytes], sha256: str) -> Iterator[Future[Artifact]]:
    """Small ones wait for the disk or the network side by side. A large one is streamed now."""
    start = file.read(store.PART)
    if len(start) < store.PART:
        yield pool.submit(store.put_file, io.BytesIO(start), sha256)
    else:
        file.seek(0)
        store.put_file(file, sha256)
