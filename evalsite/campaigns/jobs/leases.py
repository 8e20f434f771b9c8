"""Claiming and holding jobs. Each step is one conditional UPDATE, which works alike on SQLite and PostgreSQL."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, TypeVar

from django import db
from django.db import connection, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from evalsite.campaigns.jobs import scheduling
from evalsite.campaigns.jobs.allowances import LEASE_SECONDS
from evalsite.campaigns.jobs.scheduling import Errand, Scope, Turns
from evalsite.campaigns.models import Job, JobKind, JobStatus, Status, Upload

LEASE = timedelta(seconds=LEASE_SECONDS)
HEARTBEAT_SECONDS = min(2.0, LEASE_SECONDS / 6)

Work = TypeVar("Work", Job, Upload)

logger = logging.getLogger(__name__)


def waiting(campaign_id: int | None = None) -> QuerySet[Job]:
    """For counting. A review runs whatever its campaign's status."""
    may_run = Q(campaign__status=Status.RUNNING) | Q(kind=JobKind.REVIEW)
    jobs = Job.objects.filter(may_run, status=JobStatus.QUEUED).order_by("pk")
    return jobs if campaign_id is None else jobs.filter(campaign=campaign_id)


def claim(
    worker: str, campaign_id: int | None = None, errand: Errand | None = None, turns: Turns | None = None
) -> Job | None:
    """Lease the next job. Times come from the database, so workers' clocks need not agree."""
    for queue in scheduling.queues(Scope(campaign_id, errand), turns or Turns()):
        # Workers that come together each get another row, and do not all wait for the first.
        with transaction.atomic():
            if (job := queue.select_for_update(skip_locked=True, no_key=True).first()) and take(job, worker):
                return job
    return None


def take(work: Work, worker: str) -> bool:
    """False if someone else came first."""
    unclaimed = type(work).objects.filter(pk=work.pk, status=JobStatus.QUEUED, token=work.token)
    work.token, work.worker = work.token + 1, worker
    return bool(
        unclaimed.update(
            status=JobStatus.LEASED, token=F("token") + 1, worker=worker, leased=Now(), expires=Now() + LEASE
        )
    )


def held(job: Work) -> QuerySet[Work]:
    """The job's row, unless it has been cancelled, finished or given to someone else since this claim."""
    return type(job).objects.filter(pk=job.pk, status=JobStatus.LEASED, token=job.token)


def held_by(worker: str) -> list[Any]:
    """Jobs and uploads."""
    return [
        work for kind in (Job, Upload) for work in kind.objects.filter(status=JobStatus.LEASED, worker=worker)
    ]


def hand_back(worker: str) -> None:
    """Requeue the job of a worker that stopped through no fault of the job. It does not count against it."""
    for work in held_by(worker):
        if held(work).update(status=JobStatus.QUEUED):
            logger.info("Handed back", extra=facts(work))


def facts(work: Job | Upload, **more: object) -> dict[str, object]:
    """For the log."""
    if isinstance(work, Upload):
        return {"upload": work.pk, "worker": work.worker, **more}
    return {"job": work.pk, "campaign": work.campaign_id, "kind": work.kind, "worker": work.worker, **more}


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
        except db.Error as error:
            logger.warning("Could not renew a lease: %s", error, extra=facts(job))
        finally:
            connection.close()
