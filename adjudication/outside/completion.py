"""The code that a panel's participant takes back, to be paid."""

from dataclasses import dataclass
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.utils import timezone

from adjudication.models import Judgment, Purpose, Study
from adjudication.models.outside import Ending, Participant

PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"


@dataclass(frozen=True)
class Completion:
    code: str
    return_url: str
    """Empty if the panel has no address to return to."""


def completion_for(study: Study, reader: User, *, idle: bool) -> Completion | None:
    """None for a team member, and for a participant who has earned no code. What is given is recorded.

    `idle` says that the study has nothing for the reader to do now. Nobody who is paid by the hour is asked to
    wait for others. A completion code, once given, is never changed or taken back.
    """
    participants = Participant.objects.select_related("panel", "enrolment")
    participant = participants.filter(enrolment__study=study, enrolment__reader=reader).first()
    if participant is None or not idle:
        return None
    if participant.ending != Ending.COMPLETED:
        _record(participant, _ending(participant))
    return _completion(participant) if participant.code else None


def _ending(participant: Participant) -> Ending:
    enrolment = participant.enrolment
    if enrolment.qualified is False:
        return Ending.FAILED_TRAINING
    judgments = Judgment.objects.filter(item__study=enrolment.study_id, reader=enrolment.reader_id)
    has_read = judgments.exclude(item__purpose=Purpose.TRAINING).exists()
    return Ending.COMPLETED if has_read else Ending.NOTHING_READ


def _record(participant: Participant, ending: Ending) -> None:
    panel = participant.panel
    code = panel.completion_code if ending is Ending.COMPLETED else panel.fallback_code
    if (participant.ending, participant.code) != (ending, code):
        participant.ending, participant.code, participant.ended = ending, code, timezone.now()
        participant.save(update_fields=["ending", "code", "ended"])


def _completion(participant: Participant) -> Completion:
    address = f"{PROLIFIC_RETURN}?{urlencode({'cc': participant.code})}" if participant.panel.prolific else ""
    return Completion(participant.code, address)
