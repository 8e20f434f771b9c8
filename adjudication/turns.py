"""What a reader is told next: an item, or why there is none."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from django.contrib.auth.models import User
from django.db.models import Exists

from adjudication import adjudicating, blinding, drawing, leases, training
from adjudication.design import Mode
from adjudication.models import Enrolment, Lease, Purpose, Study
from adjudication.signals import items_expected
from adjudication.training import Progress


class Status(StrEnum):
    READING = "reading"
    TRAINING = "training"
    REVIEWING = "reviewing"  # an adjudicator has answered, and may now see the votes and resolve
    HOLDING = "holding"  # nothing more until the page sends what it holds
    BRIEFING = "briefing"  # they must first confirm the current edition and its expertise
    NOT_QUALIFIED = "not_qualified"
    EXCLUDED = "excluded"  # or withdrawn; the reader is not told which, or why
    LOCKED = "locked"
    EMPTY = "empty"  # the study has no questions yet
    WAITING = "waiting"  # an extra read, a lapsed seat or a further item may yet come to this reader
    PASSED_OVER = "passed_over"  # they have seen the answers, so what is left is kept for those who have not
    SPOILED = "spoiled"  # the rest come from sources that this reader has seen
    FINISHED = "finished"


@dataclass(frozen=True)
class Turn:
    status: Status
    lease: Lease | None
    answered: int  # only the reader's own count: totals would show how often others disagree
    training: Progress | None = None


def next_turn(study: Study, reader: User, holding: Collection[str] = ()) -> Turn:
    """`holding` has the tokens of the leases that the page already has, one of them on screen."""
    enrolment = leases.enrolment_of(study, reader)
    if enrolment is None:
        return Turn(Status.EXCLUDED, None, 0)
    if study.locked:
        study.refresh_from_db(fields=["locked"])
    return turn_of(enrolment, holding, ahead=bool(holding))


def turn_of(enrolment: Enrolment, holding: Collection[str], *, ahead: bool) -> Turn:
    """`ahead` says that the reader has an item on screen, and so is not waiting for this one."""
    if barred := _bar(enrolment) or _briefing(enrolment):
        return Turn(barred, None, enrolment.answered)
    if enrolment.adjudicator and (lease := adjudicating.under_review(enrolment)):
        return Turn(Status.REVIEWING, lease, enrolment.answered)
    return _serve(enrolment, holding, ahead)


def has_work(study: Study, reader: User) -> bool:
    """Whether the reader or adjudicator would get an item now, once briefed. It takes no lease."""
    enrolment = leases.enrolment_of(study, reader)
    if enrolment is None or _bar(enrolment):
        return False
    return bool(enrolment.adjudicator and adjudicating.under_review(enrolment)) or leases.could_serve(
        enrolment
    )


def _serve(enrolment: Enrolment, holding: Collection[str], ahead: bool) -> Turn:
    lease = leases.serve(enrolment, holding, ahead=ahead)
    if lease is None:
        return Turn(_bar(enrolment) or _why_idle(enrolment, holding), None, enrolment.answered)
    if lease.item.purpose == Purpose.TRAINING:
        return Turn(Status.TRAINING, lease, enrolment.answered, training.progress(enrolment))
    return Turn(Status.READING, lease, enrolment.answered)


def _bar(enrolment: Enrolment) -> Status | None:
    if enrolment.study.locked:
        return Status.LOCKED
    if enrolment.excluded or not enrolment.active:
        return Status.EXCLUDED
    return Status.NOT_QUALIFIED if enrolment.qualified is False else None


def _briefing(enrolment: Enrolment) -> Status | None:
    return Status.BRIEFING if enrolment.briefed < enrolment.study.edition.number else None


def _why_idle(enrolment: Enrolment, holding: Collection[str]) -> Status:
    study = enrolment.study
    if any(lease.token in holding for lease in leases.open_leases(enrolment)):
        return Status.HOLDING
    if not enrolment.has_quota_for(1):
        return Status.FINISHED
    if not study.items.filter(purpose=Purpose.QUESTION).exists():
        return Status.EMPTY
    if drawing.is_passed_over(enrolment):
        return Status.PASSED_OVER
    if _may_get_more(enrolment) or any(said for _, said in items_expected.send(sender=Study, study=study)):
        return Status.WAITING
    return Status.SPOILED if _has_unread(enrolment) else Status.FINISHED


def _may_get_more(enrolment: Enrolment) -> bool:
    """Settling an item may bring another of its source, which only a paired study can give to the same reader."""
    study = enrolment.study
    if enrolment.adjudicator and drawing.may_get_dispute(enrolment):
        return True
    if study.mode == Mode.PAIRED:
        return blinding.open_questions(study).exists()
    return blinding.unspoiled_items(study, enrolment.reader).exists()


def _has_unread(enrolment: Enrolment) -> bool:
    study, reader = enrolment.study, enrolment.reader
    if enrolment.adjudicator:
        return study.items.filter(~Exists(blinding.leases_on_item(reader)), disputed=True).exists()
    return blinding.unanswered_items(study, reader).exists()
