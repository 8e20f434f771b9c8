"""Removing an artifact that nothing needs, although anyone may be storing the same bytes at that moment.

Whoever stores bytes writes the file, saves its row, and only then refers to it. A discard waits out those who
saved the row before it was made. Anyone later takes the discard away, and then makes sure of the file.
"""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from adjudication.append_only import erase
from evalsite.artifacts.models import Artifact, Discard
from evalsite.batching import AT_ONCE, batched

WAIT = timedelta(days=1)
"""As long as an upload may lie in an unsent form, and longer than a backup takes."""


def add(hashes: Iterable[str]) -> None:
    now = timezone.now()
    for batch in batched(sorted(hashes)):
        Discard.objects.bulk_create(
            [Discard(sha256=sha256, since=now) for sha256 in batch],
            AT_ONCE,
            update_conflicts=True,
            unique_fields=["sha256"],
            update_fields=["since", "is_removed"],
        )


def withdraw(hashes: list[str]) -> list[str]:
    """Those that had been discarded. If their removal is under way, this waits for its end."""
    found = Discard.objects.filter(pk__in=hashes).values_list("pk", flat=True)
    if withdrawn := list(found.order_by("pk").select_for_update()):
        Discard.objects.filter(pk__in=withdrawn).delete()
    return withdrawn


def take_rows(hashes: list[str], due: datetime) -> list[str]:
    """Erase the rows of those that are still discarded. Delete their files in the same transaction."""
    assert transaction.get_connection().in_atomic_block
    found = Discard.objects.filter(pk__in=hashes, since__lte=due, is_removed=False).values_list(
        "pk", flat=True
    )
    taken = list(found.order_by("pk").select_for_update())
    Discard.objects.filter(pk__in=taken).update(is_removed=True, since=timezone.now())
    erase(Artifact.objects.filter(pk__in=taken))
    return taken
