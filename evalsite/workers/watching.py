"""One worker process as its pool sees it, with a thread that kills it if it hangs, freezes or grows too large."""

import json
import logging
import os
import select
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import astuple

import psutil

from evalsite.campaigns.jobs import presence
from evalsite.campaigns.jobs.allowances import LEASE_SECONDS, WORKER_BYTES
from evalsite.campaigns.jobs.scheduling import Errand, Scope
from evalsite.campaigns.models import Lane
from evalsite.workers import identity, losses
from evalsite.workers.losses import Loss
from evalsite.workers.reports import Report

TICK_SECONDS = 0.25

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, errand: Errand | None = None) -> None:
        self.errand, self.lane = errand, Lane.SHORT if errand else Lane.ALL
        self.report: Report | None = None
        """None until it has loaded."""
        self.was_killed = False
        self.verdict: Loss | None = None
        # Seconds that the pool has watched go by. Those in which it was stopped or asleep are nobody's fault.
        self.clock = self.reported_at = self.heard_at = self.moved_at = 0.0
        reports = self._start()
        self.name = identity.worker_name(self.process.pid, os.getpid())
        self.seen = psutil.Process(self.process.pid)
        threading.Thread(target=self._watch, args=(reports,), daemon=True).start()

    @property
    def is_busy(self) -> bool:
        return self.report is not None and self.report.pk > 0

    @property
    def is_stopped(self) -> bool:
        with suppress(psutil.Error):
            return self.seen.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
        return False

    @property
    def loss(self) -> Loss | None:
        """Once it has ended: what to hold against its job, if anything."""
        return self.verdict if self.was_killed else losses.of_exit(self.process.returncode)

    def begin(self, campaign_id: int | None) -> None:
        assert self.process.stdin, "it was opened as a pipe"
        orders = json.dumps([self.name, *astuple(Scope(campaign_id, self.errand))])
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{orders}\n".encode())

    def kill(self, verdict: Loss | None = None) -> None:
        """Along with whatever it has started."""
        if self.was_killed or self.process.poll() is not None:
            return
        self.verdict, self.was_killed = verdict, True
        with suppress(psutil.Error):
            for process in [self.seen, *self.seen.children(recursive=True)]:
                with suppress(psutil.Error):
                    process.kill()

    def _start(self) -> int:
        ours, theirs = os.pipe()
        # -P keeps a user's own solver.py, in the folder they run from, out of the worker's imports.
        command = [sys.executable, "-P", "-m", "evalsite.workers.process", str(theirs)]
        try:
            self.process = subprocess.Popen(command, stdin=subprocess.PIPE, bufsize=0, pass_fds=[theirs])
        finally:
            os.close(theirs)
        return ours

    def _watch(self, pipe: int) -> None:
        poller, unread = select.poll(), b""
        poller.register(pipe, select.POLLIN)
        with open(pipe, "rb", buffering=0) as reports:
            while self.process.returncode is None:
                self._tick()
                while poller.poll(0):
                    if not (arrived := reports.read(2**16)):
                        return
                    *lines, unread = (unread + arrived).split(b"\n")
                    self._hear(lines)
                self._judge()

    def _tick(self) -> None:
        before = time.monotonic()
        time.sleep(TICK_SECONDS)
        self.clock += min(time.monotonic() - before, 2 * TICK_SECONDS)
        if not self.is_stopped:
            self.moved_at = self.clock

    def _hear(self, lines: list[bytes]) -> None:
        self.heard_at = self.clock
        if told := list(filter(None, lines)):
            self.report, self.reported_at = Report.parse(told[-1]), self.clock

    def _judge(self) -> None:
        if not self.was_killed and (verdict := self._fault()):
            logger.warning("Killing a worker: %s", verdict.reason, extra={"worker": self.name})
            self.kill(verdict)

    def _fault(self) -> Loss | None:
        deadline = (self.report or Report()).deadline
        if self.clock - self.moved_at > LEASE_SECONDS:
            return losses.FROZEN
        if self.clock - self.heard_at > deadline.quiet:
            return losses.hang(f"made no progress for {deadline.quiet:,.0f} seconds")
        if self.clock - self.reported_at > deadline.whole:
            return losses.hang(f"had not finished after {deadline.whole:,.0f} seconds")
        with suppress(psutil.Error):
            if WORKER_BYTES and self.is_busy and presence.memory_of(self.seen) > WORKER_BYTES:
                return losses.past_memory_cap(WORKER_BYTES)
        return None
