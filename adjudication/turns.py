"""What a reader is told next: an item, or why there is none."""

from dataclasses import dataclass
from enum import StrEnum

from django.contrib.auth.models import User

from adjudication import blinding, leases
from adjudication.models import Judgment, Lease, Study


class Status(StrEnum):
    READING = "reading"
    EMPTY = "empty"  # the study has no items yet
    WAITING = "waiting"  # other readers hold the rest, and some may yet come to this one
    SPOILED = "spoiled"  # the rest come from sources that this reader has seen
    FINISHED = "finished"


@dataclass(frozen=True)
class Turn:
    status: Status
    lease: Lease | None
    answered: int  # only the reader's own count: totals would show how often others disagree


def next_turn(study: Study, reader: User) -> Turn:
    lease = leases.next_lease(study, reader)
    answered = Judgment.objects.filter(item__study=study, reader=reader).count()
    return Turn(Status.READING if lease else _why_idle(study, reader), lease, answered)


def _why_idle(study: Study, reader: User) -> Status:
    if blinding.unspoiled_items(study, reader).exists():
        return Status.WAITING
    if blinding.unanswered_items(study, reader).exists():
        return Status.SPOILED
    return Status.FINISHED if study.items.exists() else Status.EMPTY
