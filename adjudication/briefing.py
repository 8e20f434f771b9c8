"""A reader's word that they have read the instructions, and have the expertise that they ask for."""

from django.contrib.auth.models import User
from django.db import transaction

from adjudication import blinding, locks
from adjudication.models import Edition, Study


@transaction.atomic
def confirm(study: Study, reader: User, edition: int) -> bool:
    """False if that edition is not the one in force, so that they must read again, or the study is locked."""
    locks.lock_study(study)
    if shown := next((each for each in study.editions.all() if each.number == edition), None):
        note_examples_seen(reader, shown)
    if study.locked or shown != study.edition:
        return False
    return bool(study.enrolments.filter(reader=reader).update(briefed=edition))


def note_examples_seen(reader: User, edition: Edition) -> None:
    blinding.unblind(reader, [example["source"] for example in edition.examples])
