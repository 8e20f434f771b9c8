"""What each reader has seen, and what that leaves them able to read."""

from collections.abc import Iterable

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from adjudication import lookups
from adjudication.design import Mode
from adjudication.models import Enrolment, Item, Lease, Purpose, Study, Unblinding
from adjudication.models.outside import Origin

DONE = Q(answered=True) | Q(skipped=True)


def team(study: Study, *, adjudicators: bool = False) -> QuerySet[Enrolment]:
    """Those who may vote, now or after their training; or else those who may adjudicate."""
    able = study.enrolments.filter(active=True, excluded=False, adjudicator=adjudicators)
    return able.exclude(qualified=False).filter(Q(quota=None) | Q(quota__gt=F("answered")))


def allows_repeats(study: Study) -> bool:
    """Whether a source may be shown twice: in paired mode, or to a lone reader, whose study could not end otherwise."""
    return study.mode == Mode.PAIRED or (study.reads == 1 and _has_lone_reader(study))


def _has_lone_reader(study: Study) -> bool:
    """A panel's participant is never one, since others may follow."""
    origins = list(team(study).values_list("reader__outsider__origin", flat=True)[:2])
    return origins in ([None], [Origin.TEAM])


def open_questions(study: Study) -> QuerySet[Item]:
    return study.items.filter(purpose=Purpose.QUESTION, settled=False)


def unanswered_items(study: Study, reader: User) -> QuerySet[Item]:
    """Open questions that the reader has neither answered nor skipped."""
    return open_questions(study).filter(~Exists(leases_on_item(reader).filter(DONE)))


def unspoiled_items(study: Study, reader: User) -> QuerySet[Item]:
    """Unanswered questions of which the reader has seen no sibling, in this study or any other."""
    siblings = Lease.objects.filter(reader=reader, source=OuterRef("source")).exclude(item=OuterRef("pk"))
    return unanswered_items(study, reader).filter(~Exists(siblings))


def leases_on_item(reader: User) -> QuerySet[Lease]:
    """A subquery for a query on items."""
    return Lease.objects.filter(reader=reader, item=OuterRef("pk"))


def sightings(reader: User, item: Item) -> list[Lease]:
    """Of any item of its source, in any study."""
    return lookups.rows(Lease, source=item.source, reader_id=reader.pk)


def has_seen_sibling(reader: User, item: Item) -> bool:
    return any(lease.item_id != item.pk for lease in sightings(reader, item))


def is_blind(study: Study, reader: User, item: Item) -> bool:
    """A paired study shows the original anyway, so there only the answers count."""
    if lookups.row(Unblinding, user_id=reader.pk, source=item.source):
        return False
    return study.mode == Mode.PAIRED or not has_seen_sibling(reader, item)


def unblind(user: User, sources: Iterable[str]) -> None:
    rows = [Unblinding(user=user, source=source) for source in sorted(set(sources))]
    Unblinding.objects.bulk_create(rows, ignore_conflicts=True)
