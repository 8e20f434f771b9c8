"""Whether the log's chain verifies. A long log takes several requests, so that no page waits for it."""

import time
from dataclasses import dataclass

from django.core import signing

from evalsite.bundle_format import commitments
from evalsite.campaigns.models import Campaign, LogEntry

STEP_SECONDS = 0.1
BATCH = 100
TOKEN_SECONDS = 600


@dataclass(frozen=True)
class Checked:
    entries: int
    """How many, from the first, are sound."""
    fault: str = ""
    token: str = ""
    """Set while there is more to check. It is signed, so that no link can skip a stretch."""


def check(campaign: Campaign, token: str = "") -> Checked:
    number, previous = _resume(campaign, token)
    deadline = time.monotonic() + STEP_SECONDS
    while entries := list(campaign.log.filter(number__gt=number)[:BATCH]):
        for entry in entries:
            if fault := _fault(entry, number + 1, previous):
                return Checked(number, fault)
            number, previous = entry.number, entry.sha256
        if len(entries) == BATCH and time.monotonic() >= deadline:
            return Checked(number, token=signing.dumps([number, previous], salt=_salt(campaign)))
    return Checked(number)


def _fault(entry: LogEntry, number: int, previous: str) -> str:
    if entry.number != number:
        return f"Entry {number:,} is missing."
    if entry.previous != previous:
        return f"Entry {number:,} does not follow from the entry before it."
    if entry.sha256 != commitments.entry_hash(entry):
        return f"Entry {number:,} no longer matches its hash."
    if not commitments.is_sealed(entry):  # type: ignore[arg-type]
        return f"The names in entry {number:,} are not those that were logged."
    return ""


def _resume(campaign: Campaign, token: str) -> tuple[int, str]:
    try:
        number, previous = signing.loads(token, salt=_salt(campaign), max_age=TOKEN_SECONDS)
    except signing.BadSignature:
        return 0, ""
    return number, previous


def _salt(campaign: Campaign) -> str:
    return f"chain of campaign {campaign.pk}"
