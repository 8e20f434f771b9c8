"""Starts worker processes, replaces those that die, and stops them."""

import logging
import os
import subprocess
import sys
from contextlib import suppress
from typing import Self

from django.db import connection

from evalsite.campaigns.models import Lane
from evalsite.campaigns.work import identity, leases, presence, sweeper

MOST_FAILED_STARTS = 5

logger = logging.getLogger(__name__)


class _Worker:
    def __init__(self) -> None:
        # -P keeps a user's own solver.py, in the folder they run from, out of the worker's imports.
        command = [sys.executable, "-P", "-m", "evalsite.campaigns.work.process"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0)
        self.name = identity.worker_name(self.process.pid)

    def begin(self, campaign_id: int | None) -> None:
        assert self.process.stdin, "it was opened as a pipe"
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{campaign_id or ''}\n".encode())

    def stop(self) -> None:
        self.process.kill()
        self.process.communicate()


class WorkerPool:
    """Workers start loading when the pool is entered, and take jobs once `begin` is called."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.workers: list[_Worker] = []
        self.campaign_id: int | None = None
        self.failed_starts = 0

    def __enter__(self) -> Self:
        self.workers = [_Worker() for _ in range(self.size)]
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.stop()
        connection.close()  # an interrupt may have left it inside a query
        for worker in self.workers:
            leases.hand_back(worker.name)

    def begin(self, campaign_id: int | None = None) -> None:
        """Work on one campaign, or on all."""
        self.campaign_id = campaign_id
        for worker in self.workers:
            worker.begin(campaign_id)

    def tend(self) -> None:
        """Call this about once a second."""
        self.workers = [self._alive(worker) for worker in self.workers]
        try:
            members = {worker.name: (worker.process.pid, Lane.ALL) for worker in self.workers}
            own = {identity.worker_name(): (os.getpid(), Lane.SWEEPER)}
            presence.announce(members | own, self.campaign_id)
            sweeper.sweep()
        except Exception as error:  # the database or the broker may be restarting
            logger.warning("The sweep failed and will be tried again: %s", error)
            connection.close()

    def _alive(self, worker: _Worker) -> _Worker:
        status = worker.process.poll()
        if status is None:
            return worker
        worker.stop()
        # A job's exceptions are caught, so an exit that no signal caused means that a worker cannot start at all.
        self.failed_starts = self.failed_starts + 1 if status > 0 else 0
        if self.failed_starts >= MOST_FAILED_STARTS:
            raise SystemExit("counterproof: workers keep failing to start. Their messages are above.")
        logger.warning("A worker ended with status %s. Starting another.", status)
        replacement = _Worker()
        replacement.begin(self.campaign_id)
        return replacement
