"""A study has one writer at a time. Locks come in one order: the study's owner, the study, then a reader.

SQLite has no row locks, but there a transaction excludes all other writers.
"""

from django.contrib.auth.models import User

from adjudication import lookups
from adjudication.models import Study
from adjudication.signals import study_locking


def lock_for_change(study: Study) -> None:
    """For anything that may send a signal."""
    study_locking.send(sender=Study, study=study)
    lock_study(study)


def lock_study(study: Study) -> None:
    """Also brings `study.locked` up to date, which is all of a study that changes."""
    current = lookups.locked(Study, id=study.pk)
    assert current, "no study is ever deleted"
    study.locked = current.locked


def lock_reader(reader: User) -> None:
    """What a reader has seen spans studies."""
    lookups.lock(User, "id", reader.pk)
