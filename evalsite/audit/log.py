"""A campaign's hash-chained log."""

from typing import Any

from django.contrib.auth.models import User
from django.utils import timezone

from evalsite.audit.models import LogEntry
from solver.protocol import document_hash

FORMAT = 1


def append(campaign_id: int, event: str, actor: User | None = None, **facts: Any) -> LogEntry:
    """Call this in the transaction that makes the change, while holding the campaign's lock.

    Keep floats out of `facts`: PostgreSQL respells them, which would change the hash.
    """
    last = LogEntry.objects.filter(campaign=campaign_id).last()
    entry = LogEntry(
        campaign_id=campaign_id,
        number=last.number + 1 if last else 1,
        at=timezone.now(),
        actor=actor.username if actor else "",
        event=event,
        facts=facts,
        previous=last.sha256 if last else "",
    )
    entry.sha256 = document_hash(hashed_content(entry))
    entry.save()
    return entry


def hashed_content(entry: LogEntry) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "number": entry.number,
        "at": entry.at.isoformat(timespec="microseconds"),
        "actor": entry.actor,
        "event": entry.event,
        "facts": entry.facts,
        "previous": entry.previous,
    }
