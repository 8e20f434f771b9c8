"""The life of a worker process, once Django is ready."""

import time
from typing import NoReturn

from django.db import close_old_connections
from django.db.backends.signals import connection_created

from evalsite.artifacts import reachability
from evalsite.campaigns.jobs import leases, scheduling
from evalsite.campaigns.jobs.scheduling import Scope
from evalsite.workers import patience, runner
from evalsite.workers.bell import Bell

LINGER_SECONDS = 120
"""A worker for short work stays this long after the last, since more often follows."""
POLL_SECONDS = 0.25


def serve(name: str, scope: Scope) -> None:
    connection_created.connect(patience.limit_idle_transactions)
    shift = _Shift(name, scope)
    shift.work()
    if scope.errand:
        _linger(shift)
    else:
        _answer_for_ever(shift)


class _Shift:
    def __init__(self, name: str, scope: Scope) -> None:
        self.name, self.scope = name, scope
        self.was_cut_short = False
        self.last_busy = time.monotonic()

    def work(self) -> None:
        patience.persist(self._drain)

    def _drain(self) -> None:
        close_old_connections()
        if self.was_cut_short:
            leases.hand_back(self.name)  # even a claim whose answer never came
            reachability.probe()
        self.was_cut_short = True
        if scheduling.has_waiting(self.scope):
            runner.drain(self.name, self.scope.campaign_id, self.scope.errand)
            self.last_busy = time.monotonic()
        self.was_cut_short = False


def _linger(shift: _Shift) -> None:
    while time.monotonic() - shift.last_busy < LINGER_SECONDS:
        time.sleep(POLL_SECONDS)
        shift.work()


def _answer_for_ever(shift: _Shift) -> NoReturn:
    bell = Bell()
    while True:
        with bell.answered():
            shift.work()
