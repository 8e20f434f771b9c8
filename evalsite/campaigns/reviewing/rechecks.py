"""Asking for a case to go before the referee again, and storing how that ended. It changes no state."""

from dataclasses import asdict, dataclass

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.campaigns.figures.progress import busy_jobs
from evalsite.campaigns.history import review_log
from evalsite.campaigns.jobs import leases, presence
from evalsite.campaigns.jobs.chunks import new_job
from evalsite.campaigns.models import UNFINISHED, Campaign, Case, Job, JobKind, JobStatus, NoteKind
from evalsite.campaigns.reviewing.refereeing import Finding, state_finding
from evalsite.celery import wake_workers
from solver.errors import InputError


@dataclass(frozen=True)
class Waiting:
    is_running: bool
    are_workers_busy: bool
    is_unattended: bool


@transaction.atomic
def request(case: Case, by: User) -> None:
    """Asking while one is under way does nothing more. Raises InputError if there is nothing to recheck."""
    campaign = Campaign.lock(case.campaign_id)
    if not case.clean_outcome:
        raise InputError("The system has not answered this case, so there is nothing to recheck.")
    if _open_job(case) is None:
        entry = review_log.append(campaign, review_log.RECHECK_REQUEST, by, case=case.index)
        new_job(campaign, JobKind.REVIEW, [case.index], case=case.index, request=entry.number).save()
    transaction.on_commit(wake_workers, robust=True)


def waiting_for(case: Case) -> Waiting | None:
    if (job := _open_job(case)) is None:
        return None
    busy = busy_jobs()
    return Waiting(busy.filter(pk=job.pk).exists(), busy.exists(), not presence.has_workers(job.campaign_id))


@transaction.atomic
def record(job: Job, findings: list[Finding], seconds: float) -> None:
    campaign = Campaign.lock(job.campaign_id)
    if leases.held(job).update(status=JobStatus.DONE, seconds=seconds):
        # Only under the lock are a case's row and its evidence sure to be of the same moment.
        findings = [*findings, state_finding(campaign.cases.get(index=job.indexes[0]))]
        disagrees = any(finding.passed is False for finding in findings)
        _log(campaign, job, NoteKind.DISAGREED if disagrees else NoteKind.AGREED, findings, "")


def note_failure(campaign: Campaign, job: Job, reason: str) -> None:
    """The caller holds the campaign's lock, and has ended the job."""
    _log(campaign, job, NoteKind.FAILED, [], reason.replace("\x00", ""))


def _log(campaign: Campaign, job: Job, outcome: NoteKind, findings: list[Finding], reason: str) -> None:
    checks = [asdict(finding) for finding in findings]
    facts = {**job.arguments, "outcome": outcome.value, "checks": checks, "reason": reason}
    review_log.append(campaign, review_log.RECHECK, None, **facts)


def _open_job(case: Case) -> Job | None:
    open_jobs = case.campaign.jobs.filter(status__in=UNFINISHED)
    return open_jobs.filter(kind=JobKind.REVIEW, arguments__case=case.index).first()
