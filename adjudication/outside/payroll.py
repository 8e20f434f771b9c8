"""Who took part through a panel, for paying them."""

from collections import Counter
from dataclasses import astuple, dataclass, fields
from datetime import datetime

from django.db.models import Count, QuerySet

from adjudication.models import Judgment, Lease, Purpose, Study
from adjudication.models.outside import Participant
from adjudication.outside import sheets


@dataclass(frozen=True)
class Entry:
    participant: str
    reader: str
    reads: int
    """Controls are among them, and training is not."""
    skips: int
    finished: str
    """An `Ending`, or "not yet"."""
    code: str
    excluded: bool
    started: datetime
    ended: datetime | None
    study_id: str
    session_id: str


def entries(study: Study) -> list[Entry]:
    reads = _by_reader(Judgment.objects.filter(item__study=study))
    skips = _by_reader(Lease.objects.filter(item__study=study, skipped=True))
    found = Participant.objects.filter(panel__study=study).select_related("enrolment__reader__outsider")
    return [_entry(participant, reads, skips) for participant in found.order_by("pk")]


def sheet(study: Study) -> bytes:
    return sheets.write([field.name for field in fields(Entry)], map(astuple, entries(study)))


def _by_reader(rows: QuerySet[Judgment] | QuerySet[Lease]) -> Counter[int]:
    counted = rows.exclude(item__purpose=Purpose.TRAINING).values_list("reader").annotate(count=Count("pk"))
    return Counter(dict(counted))


def _entry(participant: Participant, reads: Counter[int], skips: Counter[int]) -> Entry:
    enrolment = participant.enrolment
    return Entry(
        participant=enrolment.reader.outsider.name,
        reader=enrolment.pseudonym,
        reads=reads[enrolment.reader_id],
        skips=skips[enrolment.reader_id],
        finished=participant.ending or "not yet",
        code=participant.code,
        excluded=enrolment.excluded,
        started=enrolment.created,
        ended=participant.ended,
        study_id=participant.panel_study,
        session_id=participant.panel_session,
    )
