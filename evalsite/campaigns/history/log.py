"""A campaign's hash-chained log."""

import json
import secrets
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from adjudication import writing
from adjudication.compiling import Compiled
from evalsite.bundle_format import commitments
from evalsite.campaigns.models import LogEntry
from solver.errors import InputError

WHILE_ARCHIVED = "grant", "revoke", "unblind"
"""Who may see an archived campaign can still change, and that they have seen it is still noted."""


class Archived(InputError):
    """Every change of a campaign is logged in its own transaction, so refusing the entry undoes the change."""

    def __init__(self, campaign_id: int) -> None:
        super().__init__("This campaign is archived, so nothing was changed. An evaluator can bring it back.")
        self.campaign_id = campaign_id


def append(
    campaign_id: int, event: str, actor: User | None = None, subject: User | None = None, /, **facts: Any
) -> LogEntry:
    """Call this in the transaction that makes the change, after `Campaign.lock` or `lock_log`.

    Keep usernames out of `facts`. Those of `actor` and `subject` can be withheld later, should they come to read.
    """
    number, previous, archived = next(iter(_latest(campaign_id)), (0, "", None))
    if archived and event not in WHILE_ARCHIVED:
        raise Archived(campaign_id)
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
    entries = LogEntry.objects.filter(campaign=campaign_id).order_by("-number")
    return entries.values_list("number", "sha256", "campaign__archived")[:1]
