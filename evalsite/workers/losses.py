"""What becomes of work whose worker was lost: a few more tries, and then an error for the guilty case alone."""

import logging
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from django.db import transaction
from django.db.models import F, Q

from evalsite.campaigns.jobs import leases, uploading
from evalsite.campaigns.models import Campaign, Job, JobStatus, Upload
from evalsite.workers import patience, recording

MOST_LOSSES = 3

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Loss:
    reason: str
    is_hang: bool = False
    """Each try then costs a whole deadline, so there are fewer."""


VANISHED = Loss("The worker died or froze, and nothing says why. Its machine may have run out of memory.")
FROZEN = Loss("The worker froze: something stopped its process.")
OUT_OF_MEMORY = Loss("The worker ran out of memory.")


def hang(how: str) -> Loss:
    advice = "If it is only slow, raise COUNTERPROOF_HANG_SECONDS."
    return Loss(f"The worker hung: it {how}. {advice}", is_hang=True)


def past_memory_cap(cap: int) -> Loss:
    return Loss(f"The worker ran out of memory: COUNTERPROOF_WORKER_MEMORY allows {cap:,} bytes.")


def of_exit(status: int) -> Loss | None:
    """None if somebody asked the worker to stop."""
    if status == -signal.SIGTERM:
        return None
    if status == -signal.SIGKILL:
        return Loss("The worker was killed, as the system does when it runs out of memory.")
    return Loss(f"The worker crashed ({signal.strsignal(-status) if status < 0 else f'status {status}'}).")


def charge(work: leases.Work, loss: Loss, only_if: Q | None = None) -> None:
    """The new token fences the worker out, should it wake, and lets only one of several sweepers go on."""
    is_last = work.losses + 1 >= _most_losses(work, loss)
    if is_last and isinstance(work, Job):
        with transaction.atomic():  # or another sweeper could charge it again before it has been given up
            Campaign.lock(work.campaign_id)
            _charge(work, loss, only_if, is_last)
    else:
        _charge(work, loss, only_if, is_last)


@contextmanager
def contained(work: Job | Upload) -> Iterator[None]:
    """A fault in accounting for one lease must not hold up the others. An outage is raised."""
    try:
        yield
    except Exception as error:
        if patience.is_outage(error):
            raise
        logger.exception("Could not take back a lease", extra=leases.facts(work))


def _charge(work: leases.Work, loss: Loss, only_if: Q | None, is_last: bool) -> None:
    status = JobStatus.LEASED if is_last else JobStatus.QUEUED
    row = leases.held(work).filter(only_if or Q())
    if not row.update(status=status, token=F("token") + 1, losses=F("losses") + 1):
        return
    work.token, work.losses = work.token + 1, work.losses + 1
    logger.warning("Lost a try: %s", loss.reason, extra=leases.facts(work, losses=work.losses))
    if is_last:
        _give_up(work, f"{loss.reason} Tries: {work.losses}.")


def _most_losses(work: Job | Upload, loss: Loss) -> int:
    if not loss.is_hang:
        return MOST_LOSSES
    return 2 if isinstance(work, Job) and work.size <= 1 else 1


def _give_up(work: Job | Upload, reason: str) -> None:
    if isinstance(work, Job):
        recording.record_failure(work, reason, parts=work.size)
    else:
        uploading.fail(work, reason)
