"""Disputed items: an adjudicator answers blind like any reader, then sees the votes, then resolves."""

from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from adjudication import blinding, consensus, leases, locks
from adjudication.choices import UNUSABLE, Choice, check_choice
from adjudication.models import Enrolment, Lease, Resolution
from adjudication.remarks import required_reason
from adjudication.settling import Basis, Settlement


@dataclass(frozen=True)
class Vote:
    choice: Choice
    comment: str


def under_review(enrolment: Enrolment) -> Lease | None:
    """A disputed item that the adjudicator has answered and has yet to resolve."""
    answered = Lease.objects.filter(reader=enrolment.reader, adjudicating=True, answered=True)
    waiting = answered.filter(item__study=enrolment.study, item__disputed=True)
    return waiting.select_related("item").order_by("pk").first()


def votes(lease: Lease) -> list[Vote]:
    """In the order of the classes, which says nothing of who voted or when. It unblinds the adjudicator."""
    _check_turn(lease)
    study, item = lease.item.study, lease.item
    blinding.unblind(lease.reader, [item.source])
    Lease.objects.filter(pk=lease.pk).update(expires=timezone.now() + leases.LIFETIME)
    cast = consensus.deciding(study, consensus.votes_on(study, item))
    order: list[Choice] = [*range(len(study.classes)), None, UNUSABLE]
    anonymous = [Vote(vote.choice, vote.comment) for vote in cast]
    return sorted(anonymous, key=lambda vote: (order.index(vote.choice), vote.comment))


@transaction.atomic
def resolve(lease: Lease, choice: Choice, reason: str) -> Resolution | None:
    """A choice of None leaves the item uncertain. A repeat returns the first resolution.

    The result is None, and nothing is stored, if the study is locked or the item is no longer disputed.
    """
    study, item = lease.item.study, lease.item
    check_choice(choice, study.classes)
    reason = required_reason(reason, "resolve the item, or to leave it uncertain")
    locks.lock_study(study)
    _check_turn(lease)
    item.refresh_from_db(fields=["settled", "disputed"])
    if study.locked or not item.disputed:
        latest = item.resolutions.latest("pk")
        return latest if latest.by_id == lease.reader_id else None
    resolution = consensus.record(item, Settlement(choice, Basis.ADJUDICATED), lease.reader, reason)
    consensus.announce(study, [item.key])
    return resolution


def _check_turn(lease: Lease) -> None:
    if not blinding.team(lease.item.study, adjudicators=True).filter(reader=lease.reader).exists():
        raise ValueError("Only an adjudicator of this study may see the votes or resolve an item.")
    if not Lease.objects.filter(pk=lease.pk, adjudicating=True, answered=True).exists():
        raise ValueError("Give your own answer first. The votes are shown after it.")
