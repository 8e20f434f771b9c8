"""Removing the artifacts of deleted campaigns, once they have waited and if nothing else needs them."""

import logging
import math
import threading
import time
from datetime import datetime, timedelta

from django.db import connection, transaction
from django.utils import timezone

from evalsite.artifacts import discards, store
from evalsite.artifacts.models import Artifact, Discard
from evalsite.batching import batched
from evalsite.keeping import belongings, references

AT_ONCE = 50
"""On SQLite, nobody else can write while these files are deleted."""
PAUSE_SECONDS = 600
"""After a failure. Each try reads the whole database, and a sweeper asks every second."""

logger = logging.getLogger(__name__)
_purging = threading.Lock()
_failed_at = -math.inf


def purge(wait: timedelta = discards.WAIT) -> int:
    """How many were removed. If it is cut short, the next call goes on."""
    due = timezone.now() - wait
    Discard.objects.filter(is_removed=True, since__lte=timezone.now() - discards.WAIT).delete()
    waiting = Discard.objects.filter(is_removed=False, since__lte=due)
    hashes = set(waiting.values_list("pk", flat=True))
    unneeded = references.unneeded(hashes)
    for batch in batched(hashes - unneeded):
        waiting.filter(pk__in=batch).delete()
    return sum(_remove(batch, due) for batch in batched(sorted(unneeded), AT_ONCE))


def purge_in_background() -> None:
    """For the sweeper, which must not keep lost jobs waiting meanwhile."""
    is_due = Discard.objects.filter(since__lte=timezone.now() - discards.WAIT).exists()
    if is_due and time.monotonic() - _failed_at > PAUSE_SECONDS and _purging.acquire(blocking=False):
        threading.Thread(target=_purge_and_release, daemon=True).start()


@transaction.atomic
def _remove(hashes: list[str], due: datetime) -> int:
    """A row may have come to need one since the long read. At the commit it would be too late for the file."""
    for key in belongings.keys_to(Artifact):
        held = key.model._base_manager.filter(**{f"{key.name}__in": hashes}).values(key.attname)
        Discard.objects.filter(pk__in=held).delete()
    taken = discards.take_rows(hashes, due)
    connection.check_constraints([])  # PostgreSQL lets others write meanwhile
    for sha256 in taken:
        store.delete(sha256)
    return len(taken)


def _purge_and_release() -> None:
    global _failed_at
    try:
        logger.info("Removed %s artifacts of deleted campaigns", purge())
    except Exception as error:
        _failed_at = time.monotonic()
        logger.warning("Could not remove the artifacts of deleted campaigns: %s", error)
    finally:
        connection.close()
        _purging.release()
