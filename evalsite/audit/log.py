"""A campaign's hash-chained log."""

import json
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from adjudication import writing
from adjudication.compiling import Compiled
from evalsite.audit.bundles import commitments
from evalsite.audit.models import LogEntry


def append(
    campaign_id: int, event: str, actor: User | None = None, subject: User | None = None, /, **facts: Any
) -> LogEntry:
    """Call this in the transaction that makes the change, while holding the campaign's lock.

    Keep usernames out of `facts`. Those of `actor` and `subject` can be withheld later, should they come to read.
    """
    number, previous = next(iter(_latest(campaign_id)), (0, ""))
    entry = LogEntry(
        campaign_id=campaign_id,
        number=number + 1,
        at=timezone.now(),
        actor=actor.username if actor else "",
        subject=subject.username if subject else "",
        salt=secrets.token_hex(16) if actor or subject else "",
        event=event,
        facts=json.loads(json.dumps(facts)),  # as it will be read back: a key that is a number sorts as text
        previous=previous,
    )
    entry.seal = commitments.seal_of(entry.salt, entry.actor, entry.subject)
    entry.sha256 = commitments.entry_hash(entry)
    return writing.insert(entry)


@Compiled
def _latest(campaign_id: int) -> QuerySet[LogEntry, Any]:
    return (
        LogEntry.objects.filter(campaign=campaign_id).order_by("-number").values_list("number", "sha256")[:1]
    )
