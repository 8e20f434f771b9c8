"""Seeded samples of cases for review, and how far their reviewers have come."""

import hashlib
import heapq
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Campaign, LogEntry, NoteKind
from evalsite.campaigns.showing.case_filters import Selection
from solver.errors import InputError

LARGEST = 1000


@dataclass(frozen=True)
class Sample:
    entry: LogEntry
    marks: list[tuple[int, str]]
    """Each case of it that was marked as reviewed, with who marked it."""

    @property
    def number(self) -> int:
        return int(self.entry.facts["sample"])

    @property
    def cases(self) -> list[int]:
        return list(self.entry.facts["cases"])

    @property
    def reviewed(self) -> int:
        return len({index for index, _ in self.marks})

    @property
    def reviewers(self) -> list[tuple[str, int]]:
        return Counter(name for _, name in self.marks).most_common()

    def next_for(self, user: User) -> int | None:
        """Someone else's mark does not spare this reviewer a case."""
        done = {index for index, name in self.marks if name == user.username}
        return next((index for index in self.cases if index not in done), None)


def pick(indexes: Iterable[int], size: int, seed: int) -> list[int]:
    """Those with the least SHA-256 of "seed:index", which anyone can work out again with no library's help."""
    return sorted(
        heapq.nsmallest(size, indexes, lambda index: hashlib.sha256(b"%d:%d" % (seed, index)).digest())
    )


@transaction.atomic
def draw(campaign: Campaign, by: User, selection: Selection, size: int, seed: int) -> Sample:
    """Raises InputError if the filter cannot be read, or if no case meets it."""
    campaign = Campaign.lock(campaign.pk)
    if selection.ignored:
        raise InputError(f"The filter has a part that means nothing here: {selection.ignored[0]}.")
    population = list(selection.cases().order_by().values_list("index", flat=True))
    if not population:
        raise InputError("No case meets this filter, so there is nothing to draw from.")
    facts = {
        "sample": campaign.log.filter(event=review_log.SAMPLE).count() + 1,
        "size": size,
        "seed": seed,
        "filter": selection.query(sort=None),
        "population": len(population),
        "cases": pick(population, size, seed),
    }
    return Sample(review_log.append(campaign, review_log.SAMPLE, by, **facts), [])


def samples_of(campaign: Campaign, number: int | None = None) -> list[Sample]:
    """Newest first."""
    entries = campaign.log.filter(event=review_log.SAMPLE).reverse()
    wanted = [entry for entry in entries if number in (None, entry.facts["sample"])]
    notes = review_log.notes_of(campaign, NoteKind.REVIEWED)
    rows = notes.values_list("case__index", "entry__actor", "entry__number") if wanted else []
    imported = review_log.imported_at(campaign)
    marks = [(index, review_log.name_of(actor, at, imported)) for index, actor, at in rows]
    return [_with_marks(entry, marks) for entry in wanted]


def _with_marks(entry: LogEntry, marks: list[tuple[int, str]]) -> Sample:
    members = set(entry.facts["cases"])
    return Sample(entry, [mark for mark in marks if mark[0] in members])
