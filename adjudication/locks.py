"""Who may write to a study. Every lock lasts until its transaction ends.

Readers work side by side: each shares the study, and locks only themself and the sources in hand. A source's lock
covers its items, their seats and votes, and whatever the study's owner derives from those. Any other change locks
the whole study. The order is the study, the reader, the sources, and last the owner's own locks.

These are PostgreSQL's advisory locks, which write nothing and are granted in turn, so a stream of readers cannot
keep others out. On SQLite, a transaction excludes all other writers anyway.
"""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from django.contrib.auth.models import User
from django.db import models, transaction

from adjudication import lookups, statements
from adjudication.models import Study

Result = TypeVar("Result")

SHARE_STUDY = "pg_advisory_xact_lock_shared(1, %s::integer)"
LOCK_STUDY = "pg_advisory_xact_lock(1, %s::integer)"
LOCK_READER = "pg_advisory_xact_lock(2, %s::integer)"
LOCK_SOURCE = "pg_advisory_xact_lock(3, %s::integer)"

_is_sharing = ContextVar("is_sharing", default=False)


class _WholeStudyWanted(Exception):
    """Two who share a study and then wait for the whole of it would wait for each other."""


def lock_study(study: Study) -> None:
    """Also brings `study.locked` up to date, which is all of a study that changes."""
    _refuse_if_sharing()
    _take([(LOCK_STUDY, study.pk)])
    study.locked = lookups.the(Study, id=study.pk).locked


def lock_study_of(owner: type[models.Model], pk: int) -> None:
    """The one that this row names as its `study`, if any."""
    _refuse_if_sharing()
    if _has_locks():
        statements.fetch(f"SELECT {LOCK_STUDY % 'study_id'} FROM {owner._meta.db_table} WHERE id = %s", [pk])


@contextmanager
def pausing(study: Study) -> Iterator[None]:
    """Hold the study only for this block, which writes nothing. A rollback is the one way to let go early."""
    with transaction.atomic():
        lock_study(study)
        yield
        transaction.set_rollback(True)


def share_study(study: Study, reader: User, sources: Iterable[str] = ()) -> None:
    """The reader's lock spans studies, as does what they have seen."""
    _take([(SHARE_STUDY, study.pk), (LOCK_READER, reader.pk), *_of_sources(sources)])


def lock_sources(sources: Iterable[str]) -> None:
    """All that the transaction will need, at once, after `share_study` was given none."""
    _take(_of_sources(sources))


def sharing_if_possible(study: Study, change: Callable[[], Result]) -> Result:
    """Make a change that shares the study, in a transaction. If it turns out to need the whole, it starts again."""
    with suppress(_WholeStudyWanted), transaction.atomic():
        before = _is_sharing.set(True)
        try:
            return change()
        finally:
            _is_sharing.reset(before)
    with transaction.atomic():
        lock_study(study)
        return change()


def _refuse_if_sharing() -> None:
    if _is_sharing.get():
        raise _WholeStudyWanted


def _of_sources(sources: Iterable[str]) -> list[tuple[str, int]]:
    """Sorted, so that no two wait for each other. Sources that share a number merely take turns."""
    return [(LOCK_SOURCE, key) for key in sorted({zlib.crc32(each.encode()) >> 1 for each in sources})]


def _take(locks: list[tuple[str, int]]) -> None:
    """From left to right. Rows are read by a later statement, since this one sees none of what it waited for."""
    if locks and _has_locks():
        calls, keys = zip(*locks, strict=True)
        statements.fetch(f"SELECT {', '.join(calls)}", keys)


def _has_locks() -> bool:
    return statements.database().vendor == "postgresql"
