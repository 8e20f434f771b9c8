"""Room for votes. The database allows a question no more holders than it has seats. Callers have locked its source."""

from collections.abc import Iterable, Sequence

from django.contrib.auth.models import User
from django.db.models import Q
from django.utils import timezone

from adjudication import lookups, writing
from adjudication.design import MAX_SEATS
from adjudication.models import Item, Lease, Seat, Study


def of(item: Item) -> range:
    return range(item.pk * MAX_SEATS, item.pk * MAX_SEATS + item.seats)


def provide(items: Iterable[Item]) -> None:
    writing.put([Seat(seat) for item in items for seat in of(item)])


def held() -> Q:
    """Leases whose seats nobody else may take."""
    return Q(seat__isnull=False) & (Q(answered=True) | Q(expires__gt=timezone.now()))


def claim(item: Item, reader: User) -> int | None:
    """The reader's own seat, or else a vacant one, or else a lapsed one, or None."""
    if item.settled:
        return None
    seated = [lease for lease in lookups.rows(Lease, item_id=item.pk) if lease.seat_id is not None]
    own = [lease.seat_id for lease in seated if lease.reader_id == reader.pk]
    vacant = sorted(set(of(item)) - {lease.seat_id for lease in seated})
    return next(iter([*own, *vacant]), None) or _take_lapsed(seated)


def _take_lapsed(seated: list[Lease]) -> int | None:
    for lease in sorted(seated, key=lambda lease: lease.expires):
        if not lease.answered and lease.expires <= timezone.now():
            Lease.objects.filter(pk=lease.pk).update(seat=None)
            return lease.seat_id
    return None


def release(study: Study, reader: User | None = None) -> None:
    """Give up what the reader, or everyone, holds and has not answered."""
    leases = Lease.objects.filter(item__study=study, answered=False, skipped=False)
    (leases.filter(reader=reader) if reader else leases).update(seat=None, expires=timezone.now())


def rearrange(item: Item, voters: Sequence[int]) -> None:
    """Give the item as many seats as it now wants. These users get them first, then those who are still reading."""
    reading = list(item.leases.filter(held(), answered=False).order_by("pk").values_list("reader", flat=True))
    item.leases.update(seat=None)
    Seat.objects.filter(pk__gte=of(item).stop, pk__lt=of(item).start + MAX_SEATS).delete()
    provide([item])
    for seat, reader in zip(of(item), [*voters, *reading], strict=False):
        item.leases.filter(reader=reader).update(seat=seat)
