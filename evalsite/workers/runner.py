"""What a worker does once it is woken, and whose fault it is when that goes wrong."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from evalsite.campaigns.jobs import allowances, leases, uploading
from evalsite.campaigns.jobs.scheduling import Errand, Scope, Turns
from evalsite.campaigns.models import Job, Upload
from evalsite.workers import losses, pacing, patience, performing, recording
from evalsite.workers.reports import reporter
from solver.errors import InputError
from solver.verify.highs import SolverError

LEAST_PATIENCE = allowances.LEASE_SECONDS
"""A result that cannot be stored is kept for as long as it took to find, and at least this long."""

logger = logging.getLogger(__name__)


def drain(worker: str, campaign_id: int | None = None, errand: Errand | None = None) -> None:
    """Work until nothing is waiting. Someone sits at an upload's page, so it is first. An outage is raised."""
    turns = Turns()
    while True:
        if Scope(campaign_id, errand).takes_uploads and (upload := uploading.claim(worker)):
            _read(upload)
        elif job := leases.claim(worker, campaign_id, errand, turns):
            started = time.monotonic()
            run(job)
            seconds = time.monotonic() - started
            turns.charge(job.campaign_id, seconds)
            time.sleep(pacing.pause_after(job, seconds))
        else:
            return


def run(job: Job) -> None:
    """After an outage the job is handed back, if the database allows, and the outage is raised."""
    started = time.monotonic()
    logger.info("Claimed a job", extra=leases.facts(job, cases=job.size))
    with reporter.holding(job), leases.heartbeat(job) as lost:
        try:
            _run(job, lost, started)
        except Exception as error:
            _hand_back_after_outage(job, error)
            if not lost.is_set():
                _blame(job, error)
    logger.info("Ended a job", extra=leases.facts(job, seconds=round(time.monotonic() - started, 3)))


def _run(job: Job, lost: threading.Event, started: float) -> None:
    reporter.allow(job, allowances.READING)
    plan = performing.plan_of(job.campaign)
    reporter.allow(job, allowances.deadline_of(job))
    store = performing.perform(job, plan, partial(_is_cancelled, lost), started)
    if not lost.is_set():
        reporter.allow(job, allowances.READING)
        _keep_trying(store, lost, max(LEAST_PATIENCE, time.monotonic() - started))


def _is_cancelled(lost: threading.Event) -> bool:
    reporter.progress()
    return lost.is_set()


def _keep_trying(store: Callable[[], object], lost: threading.Event, seconds: float) -> None:
    end = time.monotonic() + seconds
    patience.persist(store, lambda: time.monotonic() < end and not lost.is_set())


def _blame(job: Job, error: Exception) -> None:
    """Memory and HiGHS's process can fail for a neighbour's sake, so those get more tries."""
    if isinstance(error, MemoryError):
        losses.charge(job, losses.OUT_OF_MEMORY)
    elif isinstance(error, SolverError):
        losses.charge(job, losses.Loss(f"{error}."))
    elif isinstance(error, InputError):
        recording.record_failure(job, error.message)
    else:
        logger.error("A job failed", exc_info=error, extra=leases.facts(job))
        recording.record_failure(job, f"{type(error).__name__}: {error}")


def _read(upload: Upload) -> None:
    logger.info("Claimed an upload", extra=leases.facts(upload))
    with reporter.holding(upload):
        reporter.allow(upload, allowances.READING)
        try:
            uploading.run(upload)
        except Exception as error:
            _hand_back_after_outage(upload, error)
            raise


def _hand_back_after_outage(work: Job | Upload, error: Exception) -> None:
    if patience.is_outage(error):
        patience.drop_connection()
        leases.hand_back(work.worker)
        raise error
