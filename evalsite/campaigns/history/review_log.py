"""The review's record is the campaign's log. Two tables index it by case, so that pages can filter."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, QuerySet

from evalsite.batching import batched
from evalsite.campaigns.history import log
from evalsite.campaigns.history.review_shapes import require_shape
from evalsite.campaigns.models import Campaign, Case, CaseNote, LogEntry, NoteKind, SampledCase

SAMPLE = "review-sample"
RECHECK_REQUEST = "recheck-request"
RECHECK = "recheck"
SIGN_OFF = "sign-off"
REMARKS = (NoteKind.FLAG.value, NoteKind.CLEAR.value, NoteKind.COMMENT.value, NoteKind.REVIEWED.value)
REVIEW_EVENTS = (*REMARKS, SAMPLE, RECHECK_REQUEST, RECHECK, SIGN_OFF)
RECHECKED = (NoteKind.AGREED, NoteKind.DISAGREED)


def append(campaign: Campaign, event: str, by: User | None, **facts: Any) -> LogEntry:
    """The caller holds the campaign's lock."""
    entry = log.append(campaign.pk, event, by, **facts)
    _index(campaign, entry)
    return entry


def index_log(campaign: Campaign) -> None:
    """Index a log that was written elsewhere. Call it once, after its cases exist. Raises InputError."""
    for entry in campaign.log.filter(event__in=REVIEW_EVENTS):
        require_shape(entry)
        _index(campaign, entry)


def imported_at(campaign: Campaign) -> int:
    """The entries before this one name another installation's people, whatever our own are called."""
    imports = campaign.log.filter(event="import").values_list("number", flat=True)
    return (imports.last() or 0) if campaign.is_imported else 0


def name_of(actor: str, number: int, imported: int) -> str:
    return f"{actor} (elsewhere)" if actor and number < imported else actor


def has_marked(user: User, case: Case) -> bool:
    own = case.notes.filter(entry__actor=user.username, entry__number__gt=imported_at(case.campaign))
    return own.filter(kind=NoteKind.REVIEWED).exists()


def notes_of(campaign: Campaign, *kinds: str) -> QuerySet[CaseNote]:
    return CaseNote.objects.filter(entry__campaign=campaign, entry__event__in=REVIEW_EVENTS, kind__in=kinds)


def open_flags(campaign: Campaign) -> QuerySet[CaseNote]:
    """Clearing a case clears every flag that was on it."""
    cleared = CaseNote.objects.filter(case=OuterRef("case"), kind=NoteKind.CLEAR, pk__gt=OuterRef("pk"))
    return notes_of(campaign, NoteKind.FLAG).filter(~Exists(cleared))


def alarms(campaign: Campaign) -> QuerySet[CaseNote]:
    """Nothing clears one: a later recheck that agrees does not explain the one that did not."""
    return notes_of(campaign, NoteKind.DISAGREED)


def flagged_count(campaign: Campaign) -> int:
    return count_cases(open_flags(campaign))


def alarm_count(campaign: Campaign) -> int:
    return count_cases(alarms(campaign))


def count_cases(notes: QuerySet[CaseNote]) -> int:
    return notes.order_by().values("case").distinct().count()


def _index(campaign: Campaign, entry: LogEntry) -> None:
    if entry.event == SAMPLE:
        for batch in batched(entry.facts["cases"]):
            members = campaign.cases.filter(index__in=batch).values_list("pk", flat=True)
            SampledCase.objects.bulk_create(SampledCase(entry=entry, case_id=pk) for pk in members)
    elif entry.event in (*REMARKS, RECHECK):
        case: Case | None = campaign.cases.filter(index=entry.facts["case"]).first()
        kind = entry.facts["outcome"] if entry.event == RECHECK else entry.event
        if case:
            CaseNote.objects.create(entry=entry, case=case, kind=kind)
