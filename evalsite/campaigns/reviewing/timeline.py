"""The log as a timeline, newest first, with runs of routine entries folded together."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count, QuerySet

from evalsite.campaigns.models import Campaign, LogEntry
from evalsite.campaigns.reviewing import events
from evalsite.campaigns.reviewing.events import Told

PAGE_SIZE = 50
ROUTINE = ("results", "swept", "verdict", "reviewed")


@dataclass(frozen=True)
class Fold:
    first: int
    last: int
    text: str
    began: datetime
    ended: datetime


@dataclass(frozen=True)
class Stretch:
    rows: list[Told | Fold]
    older: int | None
    """The number of the entry with which the next page starts."""


def folded(campaign: Campaign, last: int) -> Stretch:
    """A page from the entry numbered `last` backwards."""
    notable = list(
        campaign.log.filter(number__lte=last).exclude(event__in=ROUTINE).reverse()[: PAGE_SIZE + 1]
    )
    older = notable.pop().number if len(notable) > PAGE_SIZE else None
    rows: list[Told | Fold] = []
    for entry in notable:
        rows += [*_run(campaign, entry.number + 1, last), events.tell(campaign, entry)]
        last = entry.number - 1
    return Stretch([*rows, *_run(campaign, (older or 0) + 1, last)], older)


def unfolded(campaign: Campaign, first: int, last: int) -> Stretch:
    entries = list(_between(campaign, first, last).reverse()[: PAGE_SIZE + 1])
    older = entries.pop().number if len(entries) > PAGE_SIZE else None
    return Stretch([events.tell(campaign, entry) for entry in entries], older)


def _run(campaign: Campaign, first: int, last: int) -> list[Told | Fold]:
    entries = _between(campaign, first, last)
    if first > last or (oldest := entries.first()) is None or (newest := entries.last()) is None:
        return []
    if oldest == newest:
        return [events.tell(campaign, oldest)]
    counts = entries.filter(event__in=ROUTINE).order_by("event").values_list("event").annotate(Count("pk"))
    text = ", ".join(events.tally(event, count) for event, count in counts)
    return [Fold(oldest.number, newest.number, text, oldest.at, newest.at)]


def _between(campaign: Campaign, first: int, last: int) -> QuerySet[LogEntry]:
    return campaign.log.filter(number__range=(first, last))
