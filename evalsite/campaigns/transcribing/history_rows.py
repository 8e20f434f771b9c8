"""A campaign's amendments, jobs, diagnoses and log as a bundle's records."""

import json
from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from evalsite.bundle_format.records import AmendmentRecord, DiagnosisRecord, EntryRecord, JobRecord
from evalsite.campaigns.models import Campaign, Job, JobKind
from evalsite.campaigns.transcribing.people import pseudonyms

ENTRIES_AT_ONCE = 100
"""One can hold a whole job's states."""


def amendments(campaign: Campaign) -> Iterator[AmendmentRecord]:
    for each in campaign.amendments.iterator(1):
        yield AmendmentRecord(
            each.number, each.summary, each.is_regeneration, each.sha256, each.created, each.document
        )


def jobs(campaign: Campaign) -> Iterator[JobRecord]:
    """The machine that ran each is left out."""
    fields = "kind", "amendment__number", "status", "entry", "seconds", "error", "indexes"
    rows = _jobs(campaign).values_list(*fields).iterator(ENTRIES_AT_ONCE)
    return (JobRecord(number, *row) for number, row in enumerate(rows, 1))


def diagnoses(campaign: Campaign) -> Iterator[DiagnosisRecord]:
    fields = "job", "job__amendment__number", "job__entry", "created", "document_json"
    for job, amendment, entry, at, document in campaign.diagnoses.values_list(*fields):
        number = _jobs(campaign).filter(pk__lte=job).count()
        yield DiagnosisRecord(number, amendment, entry or 0, at, json.loads(document))


def entries(campaign: Campaign) -> Iterator[EntryRecord]:
    readers = pseudonyms(campaign)
    rows: Iterator[Any] = campaign.log.values_list(*EntryRecord._fields).iterator(ENTRIES_AT_ONCE)
    for entry in map(EntryRecord._make, rows):
        if entry.actor in readers or entry.subject in readers:
            actor, subject = (readers.get(name, name) for name in (entry.actor, entry.subject))
            yield entry._replace(actor=actor, subject=subject, salt="")
        else:
            yield entry


def _jobs(campaign: Campaign) -> QuerySet[Job]:
    """A review's is no part of the run, and all that it found is in the log."""
    return campaign.jobs.exclude(kind=JobKind.REVIEW).order_by("pk")
