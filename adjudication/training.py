"""Items with known answers, which every reader gets first, and the pass mark."""

from dataclasses import dataclass

from django.db.models import Exists, F, QuerySet

from adjudication import blinding, lookups
from adjudication.choices import Choice
from adjudication.models import Enrolment, Item, Judgment, Lease, Purpose, Study


@dataclass(frozen=True)
class Progress:
    done: int
    total: int


@dataclass(frozen=True)
class Feedback:
    given: Choice
    expected: int

    @property
    def right(self) -> bool:
        return self.given == self.expected


def items_of(study: Study) -> QuerySet[Item]:
    # None is ever settled. Saying so lets the database use the index of unsettled items.
    return study.items.filter(purpose=Purpose.TRAINING, settled=False)


def is_due(enrolment: Enrolment) -> bool:
    if enrolment.qualified is not None or enrolment.adjudicator:
        return False
    first = "WHERE study_id = %s AND purpose = 'training' AND NOT settled ORDER BY position LIMIT 1"
    return bool(lookups.select(Item, first, [enrolment.study_id]))


def _remaining(enrolment: Enrolment) -> QuerySet[Item]:
    done = blinding.leases_on_item(enrolment.reader).filter(blinding.DONE, attempt=enrolment.attempt)
    return items_of(enrolment.study).filter(~Exists(done))


def progress(enrolment: Enrolment) -> Progress:
    total = items_of(enrolment.study).count()
    return Progress(total - _remaining(enrolment).count(), total)


def mark(enrolment: Enrolment) -> None:
    """Pass or fail a reader who has come to the end. A skip is not a right answer."""
    so_far = progress(enrolment)
    if enrolment.qualified is not None or so_far.done < so_far.total:
        return
    answers = Judgment.objects.filter(
        item__in=items_of(enrolment.study), reader=enrolment.reader, attempt=enrolment.attempt
    )
    right = answers.filter(answer=F("item__expected")).count()
    enrolment.qualified = right / so_far.total >= enrolment.study.qualification
    enrolment.save(update_fields=["qualified"])


def feedback(lease: Lease) -> Feedback | None:
    """None for anything but an answered training item. The reader is then no longer blind to its source."""
    item = lease.item
    if item.purpose != Purpose.TRAINING or item.expected is None:
        return None
    judgment = item.judgments.filter(reader=lease.reader, attempt=lease.attempt).first()
    if judgment is None:
        return None
    blinding.unblind(lease.reader, [item.source])
    return Feedback(judgment.choice, item.expected)
