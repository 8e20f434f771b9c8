"""Waiting for the workers, with a progress bar."""

import sys
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from tqdm import tqdm

from evalsite.artifacts import scratch
from evalsite.campaigns.models import Campaign, Status
from evalsite.workers import patience
from evalsite.workers.pool import WorkerPool

POLL_SECONDS = 0.5
LOOKS_PER_POLL = 5
LOG_SECONDS = 10
"""How often the progress bar is redrawn when it goes to a file."""


def follow(
    campaign: Campaign, pool: WorkerPool, total: int | None = None, done: Callable[[], int] | None = None
) -> None:
    """By default the bar counts the campaign's finished cases."""
    campaign.refresh_from_db(fields=["status"])
    done = done or campaign.cases.filter(finished=True).count
    interval = POLL_SECONDS if sys.stderr.isatty() else LOG_SECONDS
    with tqdm(
        total=total or campaign.cases.count(), initial=done(), unit="case", mininterval=interval
    ) as bar:
        while campaign.status in (Status.RUNNING, Status.PAUSED):
            pool.tend()
            scratch.require_room()  # or the workers would wait for room for ever
            try:
                _wait_a_little(campaign)
                bar.update(done() - bar.n)
            except (OperationalError, InterfaceError):  # the pool logs it, and waits for the database
                patience.drop_connection()
            bar.set_postfix_str("paused in the browser" * (campaign.status == Status.PAUSED), refresh=False)
        bar.update(done() - bar.n)


def _wait_a_little(campaign: Campaign) -> None:
    """Every core is idle from the campaign's end until that is noticed, and looking costs less than tending."""
    for _ in range(LOOKS_PER_POLL):
        time.sleep(POLL_SECONDS / LOOKS_PER_POLL)
        campaign.refresh_from_db(fields=["status", "ended"])
        if campaign.ended:
            return
