"""A pool's check of what its workers say they hold, for those that are too deep in a library to look themselves."""

import logging
import time

from django.db.models.functions import Now

from evalsite.campaigns.jobs import leases
from evalsite.campaigns.models import Job, JobStatus, Upload
from evalsite.workers.reports import Report
from evalsite.workers.watching import Worker

GRACE_SECONDS = leases.HEARTBEAT_SECONDS + 1
"""For a worker to notice by itself that its job is no longer its own."""

logger = logging.getLogger(__name__)


class Holders:
    def __init__(self) -> None:
        self.withdrawn_since: dict[Report, float] = {}

    def check(self, workers: list[Worker]) -> None:
        reports = [(worker, report) for worker in workers if (report := worker.report) and report.pk]
        earlier, self.withdrawn_since = self.withdrawn_since, {}
        for worker, report in reports:
            if _still_holds(worker, report):
                continue
            self.withdrawn_since[report] = earlier.get(report, time.monotonic())
            if time.monotonic() - self.withdrawn_since[report] > GRACE_SECONDS and worker.report == report:
                logger.info("Killing a worker whose job was withdrawn", extra={"worker": worker.name})
                worker.kill()


def _still_holds(worker: Worker, report: Report) -> bool:
    """Or has itself concluded it. A long call into a library can stop a heartbeat, so the pool stands in."""
    row = (Upload if report.is_upload else Job).objects.filter(pk=report.pk, token=report.token)
    late = row.filter(status=JobStatus.LEASED, expires__lt=Now() + leases.LEASE * 0.6)
    if not worker.is_stopped and late.exists():
        late.update(expires=Now() + leases.LEASE)
    return row.exclude(status__in=[JobStatus.QUEUED, JobStatus.CANCELLED]).exists()
