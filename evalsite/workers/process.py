"""One worker, as started by `pool.WorkerPool`. Its argument is the pipe on which it reports."""

import fcntl
import importlib
import json
import os
import signal
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import django

from evalsite.cli import collect_less_often

NICENESS = 5
"""Enough to let pages go first. More would starve a worker that holds a lock which readers need."""


def main() -> None:
    # Ctrl-C reaches the whole process group. The pool stops its workers itself, and hands their leases back.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    collect_less_often()
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # they would import every view
    django.setup()
    # These import models, which exist only now.
    from evalsite.artifacts import scratch
    from evalsite.campaigns.jobs import scheduling
    from evalsite.workers import reports, serving

    scratch.take_temporary_files()
    importlib.import_module("solver.evaluation.evaluation")
    # The slow imports above overlap with the pool's own preparations, which end with this line.
    if orders := sys.stdin.readline():
        name, campaign_id, errand = json.loads(orders)
        _give_way()
        _end_with_the_pool()
        reports.reporter.connect(int(sys.argv[1]))
        serving.serve(name, scheduling.Scope(campaign_id, errand and scheduling.Errand(errand)))


def _give_way() -> None:
    """To the web server and the database, for the processor and for memory."""
    with suppress(OSError):
        os.nice(NICENESS)
        Path("/proc/self/oom_score_adj").write_text("500")


def _end_with_the_pool() -> None:
    """The pipe closes however the pool ends. On Linux that sends SIGIO, which ends even a library's endless loop."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(sys.stdin, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(sys.stdin, fcntl.F_SETFL, os.O_ASYNC)
    threading.Thread(target=_wait_for_the_pool, daemon=True).start()


def _wait_for_the_pool() -> NoReturn:
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    main()
