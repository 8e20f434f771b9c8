"""Which item a reader gets next. Nothing here writes or locks, so a long search holds nobody up."""

import secrets
from collections.abc import Iterator
from typing import Any

from django.db.models import Exists, F, Func, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from adjudication import blinding, seats, training
from adjudication.design import Mode
from adjudication.models import Enrolment, Item, Lease, Purpose, random_position


def draw_item(enrolment: Enrolment, leaving: int = 0) -> Item | None:
    """A question, or at the study's share a control in its place. None unless `leaving` more questions are free."""
    study = enrolment.study
    questions = next(filter(None, (_draw(pool, leaving + 1) for pool in _questions(enrolment))), [])
    if len(questions) <= leaving:
        return None
    # A control is looked for every time, so that the wait says nothing of what comes.
    controls = _draw(_controls(enrolment)) if study.controls else []
    return controls[0] if controls and is_time_for_control(study.controls) else questions[0]


def draw_training(enrolment: Enrolment) -> Item | None:
    return next(iter(_draw(training.remaining(enrolment))), None)


def draw_dispute(enrolment: Enrolment) -> Item | None:
    others = Lease.objects.filter(item=OuterRef("pk"), adjudicating=True, expires__gt=timezone.now())
    colleagues = blinding.could_read_blind(enrolment.study, adjudicators=True)
    free = disputes(enrolment).filter(~Exists(others.exclude(reader=enrolment.reader)))
    return next(
        iter(_draw(free.filter(~Exists(blinding.unblindings(enrolment.reader)) | ~Exists(colleagues)))), None
    )


def disputes(enrolment: Enrolment) -> QuerySet[Item]:
    """Disputed items that the adjudicator has not answered or skipped, and whose source is not spoiled for them."""
    study, reader = enrolment.study, enrolment.reader
    items = study.items.filter(~Exists(blinding.leases_on_item(reader).filter(blinding.DONE)), disputed=True)
    return items if study.mode == Mode.PAIRED else items.filter(~Exists(blinding.leases_on_siblings(reader)))


def is_time_for_control(share: float) -> bool:
    return secrets.SystemRandom().random() < share


def _questions(enrolment: Enrolment) -> Iterator[QuerySet[Item]]:
    """Those that the reader has not been served, and may be, in order of preference."""
    study, reader = enrolment.study, enrolment.reader
    if study.mode == Mode.BLIND:
        fresh = blinding.open_questions(study).filter(~Exists(blinding.leases_on_source(reader)))
        yield _with_room(_first_of_each_source(fresh), enrolment)
    if blinding.allows_repeats(study):
        unserved = blinding.open_questions(study).filter(~Exists(blinding.leases_on_item(reader)))
        yield _with_room(unserved, enrolment)


def _controls(enrolment: Enrolment) -> QuerySet[Item]:
    study, reader = enrolment.study, enrolment.reader
    controls = study.items.filter(purpose=Purpose.CONTROL, settled=False)
    if study.mode == Mode.PAIRED:
        unseen = controls.filter(~Exists(blinding.leases_on_item(reader)))
    else:
        unseen = controls.filter(~Exists(blinding.leases_on_source(reader)), ~Exists(_open_siblings()))
    return unseen.filter(~Exists(blinding.unblindings(reader)))


def _open_siblings() -> QuerySet[Item]:
    return Item.objects.filter(
        study=OuterRef("study"), source=OuterRef("source"), purpose=Purpose.QUESTION, settled=False
    )


def _first_of_each_source(items: QuerySet[Item]) -> QuerySet[Item]:
    """Siblings are read one after another. Side by side they could split a small team and both stall."""
    return items.filter(~Exists(_open_siblings().filter(pk__lt=OuterRef("pk"))))


def _with_room(items: QuerySet[Item], enrolment: Enrolment) -> QuerySet[Item]:
    """Someone who has seen the answers gets only a seat that the blind readers are too few to fill."""
    taken = _count(Lease.objects.filter(seats.held(), item=OuterRef("pk")))
    needed = Q(seats__gt=taken + _count(blinding.could_read_blind(enrolment.study)))
    return items.filter(~Exists(blinding.unblindings(enrolment.reader)) | needed, seats__gt=taken)


def _count(rows: QuerySet[Any]) -> Subquery:
    return Subquery(
        rows.order_by().values(count=Func(F("pk"), function="COUNT", output_field=IntegerField()))
    )


def _draw(items: QuerySet[Item], count: int = 1) -> list[Item]:
    """The first items after a fresh secret position: an order of each reader's own, with no sort."""
    start, ring = random_position(), items.order_by("position")
    found = list(ring.filter(position__gte=start)[:count])
    return found + list(ring.filter(position__lt=start)[: count - len(found)])
