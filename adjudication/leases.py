"""Who reads what. Seats are handed out on demand and lapse, so an absent reader holds nobody up.

Every writer locks the reader's row and then one item's, in that order. SQLite has no row locks, but there
a transaction excludes all other writers. The constraints on Lease hold in either case.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from adjudication import blinding
from adjudication.models import Item, Lease, Study, random_position

LIFETIME = timedelta(minutes=5)


def next_lease(study: Study, reader: User) -> Lease | None:
    """A seat on the item that the reader should see now, or None if there is none for them.

    Asking again before answering gives the same item, so reloading cannot be used to browse or to skip.
    """
    while True:
        with transaction.atomic():
            lock_reader(reader)
            item = _choose_item(study, reader)
            if item is None:
                return None
            # Another reader can fill the item between the search and the lock; the next search passes it by.
            if lease := _lease(lock_item(item.pk), reader):
                return lease


def lock_reader(reader: User) -> None:
    User.objects.select_for_update(no_key=True).only("pk").get(pk=reader.pk)


def lock_item(item_id: int) -> Item:
    return Item.objects.select_for_update(no_key=True).get(pk=item_id)


def claim_seat(item: Item, reader: User) -> int | None:
    """The reader's own seat, or else a vacant or lapsed one, or None. The caller holds the item's lock."""
    if item.settled:
        return None
    seated = item.leases.filter(seat__isnull=False)
    if own := seated.filter(reader=reader).first():
        return own.seat
    seated.exclude(_holding(timezone.now())).update(seat=None)
    taken = set(seated.values_list("seat", flat=True))
    return next((seat for seat in range(item.seats) if seat not in taken), None)


def release_seats(study: Study, reader: User) -> None:
    Lease.objects.filter(item__study=study, reader=reader, answered=False).update(seat=None)


def _holding(now: datetime) -> Q:
    return Q(seat__isnull=False) & (Q(answered=True) | Q(expires__gt=now))


def _lease(item: Item, reader: User) -> Lease | None:
    seat = claim_seat(item, reader)
    if seat is None:
        return None
    now = timezone.now()
    hold = {"seat": seat, "served": now, "expires": now + LIFETIME}
    sighting = {"source": item.source, "repeat": blinding.has_seen_sibling(reader, item)}
    lease, _ = item.leases.update_or_create(reader=reader, defaults=hold, create_defaults=hold | sighting)
    return lease


def _choose_item(study: Study, reader: User) -> Item | None:
    draws = (_draw(_with_room(pool, reader)) for pool in _pools(study, reader))
    return next(filter(None, draws), None)


def _pools(study: Study, reader: User) -> Iterator[QuerySet[Item]]:
    """The items that the reader may be served, in order of preference."""
    begun = Lease.objects.filter(reader=reader, answered=False, item__study=study)
    if begun_ids := list(begun.values_list("item", flat=True)):
        yield Item.objects.filter(pk__in=begun_ids, settled=False)
    yield _first_of_each_source(blinding.unspoiled_items(study, reader))
    if blinding.allows_repeats(study):
        yield _first_of_each_source(blinding.unanswered_items(study, reader))


def _first_of_each_source(items: QuerySet[Item]) -> QuerySet[Item]:
    """Siblings are read one after another. Side by side they could split a small team and both stall."""
    siblings = Item.objects.filter(study=OuterRef("study"), source=OuterRef("source"))
    return items.filter(~Exists(siblings.filter(settled=False, pk__lt=OuterRef("pk"))))


def _with_room(items: QuerySet[Item], reader: User) -> QuerySet[Item]:
    others = Lease.objects.filter(_holding(timezone.now()), item=OuterRef("pk")).exclude(reader=reader)
    return items.filter(seats__gt=Subquery(others.values(count=Func(F("pk"), function="COUNT"))))


def _draw(items: QuerySet[Item]) -> Item | None:
    """The first item after a fresh secret position: an order of each reader's own, with no sort."""
    start = random_position()
    ring = items.order_by("position")
    return ring.filter(position__gte=start).first() or ring.filter(position__lt=start).first()
