"""Applying the study's rule to an item's votes. Callers have locked its source, or the whole study."""

from collections.abc import Sequence

from django.contrib.auth.models import User

from adjudication import lookups, seats, settling, writing
from adjudication.choices import to_columns
from adjudication.models import VOTES, Enrolment, Item, Judgment, Resolution, Study
from adjudication.settling import Basis, Settlement
from adjudication.signals import items_resolved


def votes_on(study: Study, item: Item) -> list[Judgment]:
    """Oldest first, and without excluded readers'."""
    votes = [judgment for judgment in lookups.rows(Judgment, item_id=item.pk) if judgment.round in VOTES]
    voters = [vote.reader_id for vote in votes]
    excluded = {
        each.reader_id for each in lookups.rows(Enrolment, study_id=study.pk, reader_id=voters, excluded=True)
    }
    return [vote for vote in votes if vote.reader_id not in excluded]


def deciding(study: Study, votes: Sequence[Judgment]) -> Sequence[Judgment]:
    """Those that the rule looks at. There are others only after a reader has been reinstated."""
    return votes[: _seats_wanted(study, votes)]


def review(study: Study, item: Item, votes: Sequence[Judgment]) -> None:
    """After a vote: settle the item or open another seat, if its votes call for that."""
    if (wanted := _seats_wanted(study, votes)) > item.seats:
        item.seats = wanted
        writing.update([item], "seats")
        seats.provide([item])
    elif settlement := _settle(study, votes):
        record(item, settlement)
        announce(study, [item.key])


def review_anew(study: Study, item: Item) -> bool:
    """After a change in whose votes count. True if the item has been settled, settled anew or reopened."""
    votes = votes_on(study, item)
    item.seats = _seats_wanted(study, votes)
    item.save(update_fields=["seats"])
    seats.rearrange(item, [vote.reader_id for vote in votes])
    settlement = _settle(study, votes) or (Settlement(None, Basis.REOPENED) if item.settled else None)
    if settlement:
        record(item, settlement)
    return settlement is not None


def record(item: Item, settlement: Settlement, by: User | None = None, reason: str = "") -> Resolution:
    item.settled, item.disputed = settlement.basis is not Basis.REOPENED, settlement.basis is Basis.DISPUTED
    writing.update([item], "settled", "disputed")
    columns = to_columns(settlement.choice)
    return writing.insert(Resolution(item=item, **columns, basis=settlement.basis, by=by, reason=reason))


def announce(study: Study, keys: list[str]) -> None:
    if keys:
        items_resolved.send(sender=Item, study=study, keys=keys)


def _seats_wanted(study: Study, votes: Sequence[Judgment]) -> int:
    return settling.seats_wanted([vote.choice for vote in votes], study.reads, study.design.rule)


def _settle(study: Study, votes: Sequence[Judgment]) -> Settlement | None:
    return settling.settle([vote.choice for vote in votes], study.reads, study.design.rule)
