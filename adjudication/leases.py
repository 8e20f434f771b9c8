"""Who reads what. Seats are handed out on demand and lapse, so an absent reader holds nobody up."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from adjudication import blinding, drawing, locks, lookups, seats, training, writing
from adjudication.design import Mode
from adjudication.models import Enrolment, Item, Lease, Purpose, Study

LIFETIME = timedelta(minutes=5)
PREFETCH_LIFETIME = timedelta(minutes=1)
"""For an item that is not on screen yet. The page renews it when it next asks."""
MOST_OPEN = 3
"""One on screen, one fetched ahead, and one whose answer may still be undone."""
STANDING = ["active", "excluded", "qualified", "adjudicator", "attempt", "answered"]


@dataclass(frozen=True)
class _Outdated:
    """The search went by something that is no longer so, and must be made again.

    It is no exception, because a rollback costs a connection its prepared statements.
    """

    holding: Collection[str]


def next_lease(study: Study, reader: User, holding: Collection[str] = ()) -> Lease | None:
    """The item that the reader should get after those whose tokens they hold, or None if there is none.

    Open leases come back first, in the order served, so reloading cannot be used to browse or to skip.
    """
    enrolment = enrolment_of(study, reader)
    return serve(enrolment, holding, ahead=bool(holding)) if enrolment else None


def enrolment_of(study: Study, reader: User) -> Enrolment | None:
    if enrolment := lookups.row(Enrolment, study_id=study.pk, reader_id=reader.pk):
        enrolment.study, enrolment.reader = study, reader
    return enrolment


def current_enrolment(study: Study, reader: User) -> Enrolment:
    """Of someone who has been enrolled. Also brings `study.locked` up to date."""
    where = "own.study_id = %s AND own.reader_id = %s"
    (enrolment,) = lookups.joined(Enrolment, "study", where, [study.pk, reader.pk])
    study.locked = enrolment.study.locked
    enrolment.study, enrolment.reader = study, reader
    return enrolment


def may_read(enrolment: Enrolment) -> bool:
    return enrolment.active and not enrolment.excluded and enrolment.qualified is not False


def serve(enrolment: Enrolment, holding: Collection[str], *, ahead: bool) -> Lease | None:
    """The search runs outside the lock. If another reader fills its item meanwhile, the next one passes it by."""
    while may_read(enrolment) and not enrolment.study.locked:
        in_training = training.is_due(enrolment)
        item = _draw(enrolment, in_training, ahead=ahead and bool(holding))
        outcome = _hand_over(enrolment, holding, item, in_training)
        if not isinstance(outcome, _Outdated):
            return outcome
        holding = outcome.holding
    return None


@transaction.atomic
def _hand_over(
    enrolment: Enrolment, holding: Collection[str], item: Item | None, in_training: bool
) -> Lease | _Outdated | None:
    if not _admit(enrolment):
        return _Outdated(holding)
    begun = _begun(enrolment, in_training)
    # Their seats may have changed hands since they were read, so `seats.claim` looks again.
    locks.lock_sources(each.source for each in [*begun, item] if each)
    held = _renew([lease for lease in begun if lease.token in holding])
    if not _may_hold(enrolment, held + 1, in_training):
        return None
    lifetime = PREFETCH_LIFETIME if held else LIFETIME
    lease = _resume(enrolment, begun, holding, lifetime)
    if item and not lease:
        lease = _begin(enrolment, item, lifetime)
    if not lease and (item or (holding and not held)):
        return _Outdated(holding if held else ())
    return lease


def could_serve(enrolment: Enrolment) -> bool:
    """Whether asking would give an item now. It takes no lease."""
    if enrolment.study.locked or not may_read(enrolment):
        return False
    in_training = training.is_due(enrolment)
    if not _may_hold(enrolment, 1, in_training):
        return False
    has_begun = any(_has_room(lease) for lease in _begun(enrolment, in_training))
    return has_begun or _draw(enrolment, in_training) is not None


def _has_room(lease: Lease) -> bool:
    if lease.adjudicating or lease.item.purpose != Purpose.QUESTION:
        return True
    return lease.item.leases.filter(seats.held()).exclude(pk=lease.pk).count() < lease.item.seats


@transaction.atomic
def release(study: Study, reader: User) -> None:
    """Free the reader's seats now, as when their page closes. Their items come back if there is still room."""
    locks.lock_study(study)
    seats.release(study, reader)


def open_leases(enrolment: Enrolment) -> list[Lease]:
    """In the order served, with their items."""
    where = "own.reader_id = %s AND NOT own.answered AND NOT own.skipped"
    leases = lookups.joined(Lease, "item", where, [enrolment.reader_id])
    return [lease for lease in leases if lease.item.study_id == enrolment.study_id]


def _draw(enrolment: Enrolment, in_training: bool, *, ahead: bool = False) -> Item | None:
    if enrolment.adjudicator:
        return drawing.draw_dispute(enrolment)
    return drawing.draw_training(enrolment) if in_training else drawing.draw_item(enrolment, ahead=ahead)


def _admit(enrolment: Enrolment) -> bool:
    """Share the study, and see that the reader's standing is still what the search went by."""
    locks.share_study(enrolment.study, enrolment.reader)
    current = current_enrolment(enrolment.study, enrolment.reader)
    if any(getattr(current, name) != getattr(enrolment, name) for name in STANDING):
        vars(enrolment).update({name: getattr(current, name) for name in STANDING})
        return False
    writing.assign([enrolment], "asked", timezone.now())
    return not enrolment.study.locked


def _may_hold(enrolment: Enrolment, count: int, in_training: bool) -> bool:
    """Feedback or the votes come between one such item and the next, so none is fetched ahead."""
    if in_training or enrolment.adjudicator:
        return count == 1
    return count <= MOST_OPEN and enrolment.has_quota_for(count)


def _begun(enrolment: Enrolment, in_training: bool) -> list[Lease]:
    """Open leases that are still worth an answer."""
    leases = open_leases(enrolment)
    if enrolment.adjudicator:
        return [lease for lease in leases if lease.adjudicating and lease.item.disputed]
    return [
        lease
        for lease in leases
        if not lease.item.settled and (lease.item.purpose == Purpose.TRAINING) == in_training
    ]


def _renew(held: list[Lease]) -> int:
    writing.assign(held, "expires", timezone.now() + LIFETIME)
    return len(held)


def _resume(
    enrolment: Enrolment, begun: list[Lease], holding: Collection[str], lifetime: timedelta
) -> Lease | None:
    has_most = sum(lease.seat_id is not None for lease in begun) >= MOST_OPEN
    for lease in begun:
        passed_over = lease.token in holding or (has_most and lease.seat_id is None and lease.item.seats)
        if not passed_over and _hold(enrolment, lease, lifetime):
            return lease
    return None


def _begin(enrolment: Enrolment, item: Item, lifetime: timedelta) -> Lease | None:
    """None if the item has ceased to be free for this reader since the search."""
    item = lookups.the(Item, id=item.pk)
    is_training = item.purpose == Purpose.TRAINING
    attempt = enrolment.attempt if is_training else 1
    seen = blinding.sightings(enrolment.reader, item)
    if own := next((lease for lease in seen if (lease.item_id, lease.attempt) == (item.pk, attempt)), None):
        lease = own
    elif seen and not is_training and not _may_repeat(enrolment, item):
        return None
    else:
        lease = Lease(source=item.source, attempt=attempt, repeat=bool(seen), served=timezone.now())
    lease.item, lease.reader = item, enrolment.reader
    return lease if not (lease.answered or lease.skipped) and _hold(enrolment, lease, lifetime) else None


def _may_repeat(enrolment: Enrolment, item: Item) -> bool:
    is_vote = item.purpose == Purpose.QUESTION and not enrolment.adjudicator
    return blinding.allows_repeats(enrolment.study) if is_vote else enrolment.study.mode == Mode.PAIRED


def _hold(enrolment: Enrolment, lease: Lease, lifetime: timedelta) -> bool:
    """Save the lease with a new term, if the item has room for it."""
    if enrolment.adjudicator:
        others = lease.item.leases.filter(adjudicating=True, expires__gt=timezone.now())
        has_room = lease.item.disputed and not others.exclude(reader=enrolment.reader).exists()
    else:
        lease.seat_id = seats.claim(lease.item, enrolment.reader)
        has_room = lease.seat_id is not None or lease.item.purpose != Purpose.QUESTION
    if has_room:
        lease.adjudicating, lease.expires = enrolment.adjudicator, timezone.now() + lifetime
        _save(lease)
    return has_room


def _save(lease: Lease) -> None:
    if lease.pk is None:
        writing.insert(lease)
    else:
        writing.update([lease], "seat", "adjudicating", "expires")
