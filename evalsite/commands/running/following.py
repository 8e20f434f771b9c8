"""Waiting for the workers, with a progress bar."""

import sys
import time

from tqdm import tqdm

from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.work.pool import WorkerPool

POLL_SECONDS = 0.5
LOG_SECONDS = 10
"""How often the progress bar is redrawn when it goes to a file."""


def follow(campaign: Campaign, pool: WorkerPool) -> None:
    campaign.refresh_from_db(fields=["status"])
    finished = campaign.cases.filter(finished=True)
    interval = POLL_SECONDS if sys.stderr.isatty() else LOG_SECONDS
    with tqdm(
        total=campaign.cases.count(), initial=finished.count(), unit="case", mininterval=interval
    ) as bar:
        while campaign.status in (Status.RUNNING, Status.PAUSED):
            pool.tend()
            time.sleep(POLL_SECONDS)
            campaign.refresh_from_db(fields=["status", "ended"])
            bar.set_postfix_str("paused in the browser" * (campaign.status == Status.PAUSED), refresh=False)
            bar.update(finished.count() - bar.n)
