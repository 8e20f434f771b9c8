"""Celery's side of a worker. It has a thread of its own, so a broker that is away only makes waking slower."""

import logging
import os
import queue
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from evalsite import celery

UNRUNG_SECONDS = 5
"""An idle worker looks for work this often even if no message comes."""

logger = logging.getLogger(__name__)


class Bell:
    def __init__(self) -> None:
        self.rings: queue.Queue[None] = queue.Queue()

        @celery.app.task(name=celery.WAKE)
        def wake() -> None:
            self.rings.put(None)
            self.rings.join()

        threading.Thread(target=self._listen, daemon=True).start()

    @contextmanager
    def answered(self) -> Iterator[None]:
        """Waits to be woken. Until the block ends, further messages are left to other workers."""
        try:
            self.rings.get(timeout=UNRUNG_SECONDS)
        except queue.Empty:
            was_rung = False
        else:
            was_rung = True
        yield
        if was_rung:
            self.rings.task_done()

    def _listen(self) -> None:
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        while True:
            try:
                name = f"worker{os.getpid()}@%h"
                celery.app.WorkController(pool_cls="solo", concurrency=1, hostname=name, **alone).start()
            except (Exception, SystemExit) as error:
                logger.warning("Stopped listening to the broker, and will start again: %s", error)
            time.sleep(UNRUNG_SECONDS)
            celery.forget_broker_file()
