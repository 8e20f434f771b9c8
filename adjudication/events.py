"""The record of what was done to a study."""

from typing import Any

from django.contrib.auth.models import User

from adjudication.models import Event, Study
from adjudication.signals import study_changed

REVISE = "revise"
EXCLUDE = "exclude"
REINSTATE = "reinstate"
RETRAIN = "retrain"
LOCK = "lock"
UNLOCK = "unlock"


def was_ever_locked(study: Study) -> bool:
    return study.events.filter(kind=LOCK).exists()


def record(study: Study, kind: str, by: User | None, reason: str = "", **facts: Any) -> Event:
    """Call this in the transaction that makes the change. Anything after the first lock is an amendment."""
    amendment = was_ever_locked(study)
    event = study.events.create(kind=kind, by=by, reason=reason, facts=facts, amendment=amendment)
    study_changed.send(sender=Event, study=study, event=event)
    return event
