"""One Celery worker, as started by `pool.WorkerPool`."""

import importlib
import os
import signal
import sys
import threading
from typing import NoReturn

import django

from evalsite.artifacts import scratch
from evalsite.cli import collect_less_often


def main() -> None:
    # Ctrl-C reaches the whole process group. The pool stops its workers itself, and hands their leases back.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    collect_less_often()
    django.setup()
    from evalsite.campaigns.work import identity, runner  # these import models, which exist only now
    from evalsite.celery import WAKE, app

    scratch.take_temporary_files()
    importlib.import_module("solver.evaluation.evaluation")
    # The slow imports above overlap with the pool's own preparations, which end with this line.
    scope = sys.stdin.readline()
    if not scope:
        return
    campaign_id = int(scope) if scope.strip() else None
    threading.Thread(target=_exit_with_the_pool, daemon=True).start()
    name = identity.worker_name()

    @app.task(name=WAKE)
    def wake() -> None:
        runner.drain(name, campaign_id)

    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.WorkController(pool_cls="solo", concurrency=1, hostname=f"worker{os.getpid()}@%h", **alone).start()


def _exit_with_the_pool() -> NoReturn:
    """The pipe closes however the pool ends, `kill -9` included."""
    while os.read(sys.stdin.fileno(), 1):
        pass
    os._exit(0)


if __name__ == "__main__":
    main()
