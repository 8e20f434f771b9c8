"""Claiming and holding jobs. Each step is one conditional UPDATE, which works alike on SQLite and PostgreSQL."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

from django.db import DatabaseError, connection
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from evalsite.campaigns.models import Job, JobKind, JobStatus, Status, Upload
from evalsite.campaigns.work.allowances import LEASE_SECONDS

LEASE = timedelta(seconds=LEASE_SECONDS)
HEARTBEAT_SECONDS = min(2.0, LEASE_SECONDS / 6)

Work = TypeVar("Work", Job, Upload)

logger = logging.getLogger(__name__)


def waiting(campaign_id: int | None = None) -> QuerySet[Job]:
    """A review runs whatever its campaign's status."""
    may_run = Q(campaign__status=Status.RUNNING) | Q(kind=JobKind.REVIEW)
    jobs = Job.objects.filter(may_run, status=JobStatus.QUEUED).order_by("pk")
    return jobs if campaign_id is None else jobs.filter(campaign=campaign_id)


def claim(worker: str, campaign_id: int | None = None) -> Job | None:
    """Lease the next job. Times come from the database, so workers' clocks need not agree."""
    while job := _next(waiting(campaign_id)):
        if take(job, worker):
            return job
    return None


def take(work: Work, worker: str) -> bool:
    """False if someone else came first."""
    unclaimed = type(work).objects.filter(pk=work.pk, status=JobStatus.QUEUED, token=work.token)
    work.token += 1
    return bool(
        unclaimed.update(
            status=JobStatus.LEASED, token=F("token") + 1, worker=worker, leased=Now(), expires=Now() + LEASE
        )
    )


def _next(jobs: QuerySet[Job]) -> Job | None:
    """Someone is sitting at the page that waits for a review."""
    return jobs.filter(kind=JobKind.REVIEW).first() or jobs.first()


def held(job: Work) -> QuerySet[Work]:
    """The job's row, unless it has been cancelled, finished or given to someone else since this claim."""
    return type(job).objects.filter(pk=job.pk, status=JobStatus.LEASED, token=job.token)


def hand_back(worker: str) -> None:
    """Requeue the job of a worker that was stopped on purpose. It does not count against the job."""
    for kind in (Job, Upload):
        kind.objects.filter(status=JobStatus.LEASED, worker=worker).update(status=JobStatus.QUEUED)


@contextmanager
def heartbeat(job: Work) -> Iterator[threading.Event]:
    """Keep the lease alive. The event is set if it is lost, which tells the work to stop."""
    lost, over = threading.Event(), threading.Event()
    thread = threading.Thread(target=_beat, args=(job, lost, over), daemon=True)
    thread.start()
    try:
        yield lost
    finally:
        over.set()
        thread.join()


def _beat(job: Work, lost: threading.Event, over: threading.Event) -> None:
    while not over.wait(HEARTBEAT_SECONDS):
        try:
            if not held(job).update(expires=Now() + LEASE):
                lost.set()
                return
        except DatabaseError as error:
            logger.warning("Could not renew the lease of job %s: %s", job.pk, error)
        finally:
            connection.close()
