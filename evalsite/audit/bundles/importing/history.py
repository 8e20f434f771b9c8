"""An imported campaign's log, amendments, past jobs and diagnoses."""

import json
from dataclasses import dataclass
from datetime import datetime

from evalsite.batching import batched
from evalsite.bundle_format import layout
from evalsite.bundle_format.reader import Bundle
from evalsite.bundle_format.records import JobRecord
from evalsite.campaigns.models import UNFINISHED, Campaign, Job, JobKind, JobStatus, LogEntry


@dataclass(frozen=True)
class Past:
    head: str
    amendments: dict[int | None, int | None]
    """Their ids, by number."""
    jobs: dict[int | None, int | None]
    """Their ids, by the entry that stored their results."""
    times: dict[int, datetime]
    """Of those entries."""


def restore(campaign: Campaign, bundle: Bundle) -> Past:
    times, head = {}, ""
    for batch in batched(bundle.rows(layout.LOG), 100):
        LogEntry.objects.bulk_create(LogEntry(campaign=campaign, **each._asdict()) for each in batch)
        times.update({each.number: each.at for each in batch if each.event == "results"})
        head = batch[-1].sha256
    past = Past(head, _amendments(campaign, bundle), {None: None}, times)
    for jobs in batched(bundle.rows(layout.JOBS)):
        saved = Job.objects.bulk_create(_job(campaign, each, past) for each in jobs)
        past.jobs.update({job.entry: job.pk for job in saved if job.entry})
    for each in bundle.rows(layout.DIAGNOSES):
        campaign.diagnoses.create(
            job=campaign.jobs.get(entry=each.entry), document_json=json.dumps(each.document), created=each.at
        )
    return past


def _amendments(campaign: Campaign, bundle: Bundle) -> dict[int | None, int | None]:
    ids: dict[int | None, int | None] = {None: None}
    for each in bundle.rows(layout.AMENDMENTS):
        ids[each.number] = campaign.amendments.create(
            number=each.number,
            document_json=json.dumps(each.document),
            sha256=each.sha256,
            summary=each.summary,
            created=each.at,
        ).pk
    return ids


def _job(campaign: Campaign, job: JobRecord, past: Past) -> Job:
    """One that was still to be done is cancelled, so that no worker here takes it up."""
    is_open = JobStatus(job.status) in UNFINISHED
    return Job(
        campaign=campaign,
        amendment_id=past.amendments[job.amendment],
        kind=JobKind(job.kind),
        status=JobStatus.CANCELLED if is_open else job.status,
        indexes=job.cases,
        size=len(job.cases),
        entry=job.entry,
        seconds=job.seconds,
        error=job.error,
    )
