"""Starts worker processes, replaces those that end, accounts for what they held, and stops them."""

import logging
import os
import signal
import time
from collections.abc import Callable
from typing import Self

from django import db

from evalsite import installation
from evalsite.campaigns.jobs import leases, presence, scheduling
from evalsite.campaigns.jobs.scheduling import Errand, Scope
from evalsite.campaigns.models import Lane
from evalsite.workers import identity, losses, patience, sweeper
from evalsite.workers.holders import Holders
from evalsite.workers.watching import Worker

MOST_FAILED_STARTS = 5
REPEAT_SECONDS = 60
"""A fault that lasts is logged this often."""

logger = logging.getLogger(__name__)


class WorkerPool:
    """Workers start loading when the pool is entered, and take jobs once `begin` is called."""

    def __init__(self, size: int) -> None:
        self.size, self.name = size, identity.worker_name()
        self.workers: list[Worker] = []
        self.ended: list[Worker] = []
        """Those whose leases are still to be accounted for."""
        self.campaign_id: int | None = None
        self.failed_starts = 0
        self.contact = sweeper.Contact()
        self.holders = Holders()
        self.overdue: set[Errand] = set()
        self.next_announcement = 0.0
        self.next_complaints: dict[str, float] = {}

    def __enter__(self) -> Self:
        self.workers = [Worker() for _ in range(self.size)]
        return self

    def __exit__(self, *_: object) -> None:
        for worker in self.workers:
            worker.kill()
        for worker in self.workers:
            worker.process.communicate()
        patience.drop_connection()  # an interrupt may have left it inside a query
        self.ended += self.workers
        if self.contact.was_made or any(worker.report for worker in self.ended):
            self._attempt(self._leave)

    def begin(self, campaign_id: int | None = None) -> None:
        """Work on one campaign, or on all."""
        self.campaign_id = campaign_id
        self.contact.note()
        for worker in self.workers:
            worker.begin(campaign_id)

    def tend(self) -> None:
        """Call this about once a second."""
        installation.stop_if_outdated()
        self._replace_ended()
        for step in (self._tend_leases, sweeper.wake, sweeper.tidy):
            self._attempt(step)

    def _attempt(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:  # the database, the broker or the store may be restarting
            if isinstance(error, db.Error):
                self.contact.lose()
            patience.drop_connection()
            if time.monotonic() >= self.next_complaints.get(step.__name__, 0):
                self.next_complaints[step.__name__] = time.monotonic() + REPEAT_SECONDS
                logger.warning("A part of the sweep failed: %s", error, extra={"step": step.__name__})

    def _tend_leases(self) -> None:
        with patience.without_long_locks():
            self._account_for_ended()
            self.holders.check(self.workers)
            self._announce()
            self._send_on_errands()
            self.contact.note()
            sweeper.reclaim(self.contact)

    def _leave(self) -> None:
        with patience.without_long_locks():
            self._account_for_ended()
            presence.withdraw([self.name])

    def _replace_ended(self) -> None:
        for worker in [worker for worker in self.workers if worker.process.poll() is not None]:
            worker.process.communicate()
            self.workers.remove(worker)
            self.ended.append(worker)
            self._note_end(worker)
            if not worker.errand:
                self._add(Worker())

    def _note_end(self, worker: Worker) -> None:
        status = worker.process.returncode
        level = logging.WARNING if status and worker.loss else logging.INFO
        logger.log(level, "A worker ended with status %s", status, extra={"worker": worker.name})
        could_not_start = worker.report is None and -status not in (signal.SIGKILL, signal.SIGTERM)
        self.failed_starts = self.failed_starts + 1 if could_not_start else 0
        if self.failed_starts >= MOST_FAILED_STARTS:
            raise SystemExit("counterproof: workers keep failing to start. Their messages are above.")

    def _add(self, worker: Worker) -> None:
        self.workers.append(worker)
        self.next_announcement = 0.0
        worker.begin(self.campaign_id)

    def _account_for_ended(self) -> None:
        while self.ended:
            worker = self.ended[0]
            if loss := self._blame(worker):
                for work in leases.held_by(worker.name):
                    with losses.contained(work):
                        losses.charge(work, loss)
            leases.hand_back(worker.name)
            presence.withdraw([worker.name])
            self.ended.pop(0)

    def _blame(self, worker: Worker) -> losses.Loss | None:
        """A worker that waits for an absent database looks just like one that hangs."""
        loss = worker.loss
        return None if loss and loss.is_hang and self.contact.is_recovering else loss

    def _announce(self) -> None:
        if time.monotonic() >= self.next_announcement:
            members = {worker.name: (worker.process.pid, worker.lane) for worker in self.workers}
            presence.announce(members | {self.name: (os.getpid(), Lane.SWEEPER)}, self.campaign_id)
            self.next_announcement = time.monotonic() + presence.ANNOUNCE_SECONDS

    def _send_on_errands(self) -> None:
        """Short work that has waited from one call to the next gets a worker of its own, which leaves when idle."""
        regulars = [worker for worker in self.workers if not worker.errand]
        is_full = self.campaign_id is None and regulars and all(worker.is_busy for worker in regulars)
        unserved = set(Errand) - {worker.errand for worker in self.workers} if is_full else set()
        waiting = {errand for errand in unserved if scheduling.has_waiting(Scope(errand=errand))}
        for errand in waiting & self.overdue:
            self._add(Worker(errand))
        self.overdue = waiting
