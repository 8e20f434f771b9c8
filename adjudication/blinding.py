"""What each reader has seen, and what that leaves them able to read."""

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from adjudication.models import Item, Lease, Study, Unblinding


def allows_repeats(study: Study) -> bool:
    """Whether a source may be shown twice: only to a lone reader, whose study could not end otherwise."""
    return study.reads == 1 and study.enrolments.count() == 1


def unanswered_items(study: Study, reader: User) -> QuerySet[Item]:
    answered = Lease.objects.filter(item=OuterRef("pk"), reader=reader, answered=True)
    return study.items.filter(~Exists(answered), settled=False)


def unspoiled_items(study: Study, reader: User) -> QuerySet[Item]:
    """Unanswered items of which the reader has seen no sibling, in this study or any other."""
    siblings = Lease.objects.filter(reader=reader, source=OuterRef("source")).exclude(item=OuterRef("pk"))
    return unanswered_items(study, reader).filter(~Exists(siblings))


def has_seen_sibling(reader: User, item: Item) -> bool:
    return Lease.objects.filter(reader=reader, source=item.source).exclude(item=item).exists()


def is_blind(reader: User, item: Item) -> bool:
    unblinded = Unblinding.objects.filter(user=reader, source=item.source).exists()
    return not unblinded and not has_seen_sibling(reader, item)
