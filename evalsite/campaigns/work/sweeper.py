"""Repairs what dead workers and lost messages leave behind. Any number of sweepers may run at once."""

from collections.abc import Callable

from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from evalsite import celery
from evalsite.campaigns.models import Job, JobStatus, Upload
from evalsite.campaigns.work import identity, leases, recording, uploading

MOST_LOSSES = 3


def sweep() -> None:
    reclaim()
    if leases.waiting().exists() or uploading.waiting().exists():
        celery.wake_workers()
    celery.prune_delivered()
    uploading.forget_old()


def reclaim() -> None:
    _reclaim(Job.objects.filter(status=JobStatus.LEASED), recording.record_failure)
    _reclaim(Upload.objects.filter(status=JobStatus.LEASED), uploading.fail)


def _reclaim(leased: QuerySet[leases.Work], fail: Callable[[leases.Work, str], object]) -> None:
    dead = [worker for worker in leased.values_list("worker", flat=True) if identity.is_known_dead(worker)]
    for job in leased.filter(Q(expires__lt=Now()) | Q(worker__in=dead)):
        if job.losses + 1 < MOST_LOSSES:
            leases.held(job).update(status=JobStatus.QUEUED, losses=F("losses") + 1)
        else:
            fail(job, f"The worker died or froze on this {MOST_LOSSES} times. It may have run out of memory.")
