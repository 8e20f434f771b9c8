"""Spreads the examination of cases over several cores, once it has proved slow enough to repay starting them."""

import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from functools import cache
from itertools import islice
from pathlib import Path

from evalsite.audit.checking import bench
from evalsite.audit.checking.account import Account
from evalsite.audit.checking.examining import Examiner, Exhibit
from evalsite.audit.checking.proofs import Effort
from evalsite.bundle_format.reader import open_bundle

SECONDS_ALONE = 5.0
SECONDS_FOR_A_CHUNK = 0.5
LARGEST_CHUNK = 200


def examined(
    examiner: Examiner, exhibits: Iterator[Exhibit], path: Path, workers: int
) -> Iterator[tuple[int, Account]]:
    """What was found in each run of cases, after their number."""
    started = time.monotonic()
    for done, exhibit in enumerate(exhibits, 1):
        yield 1, examiner.examine([exhibit])
        spent = time.monotonic() - started
        if workers > 1 and spent > SECONDS_ALONE and examiner.bundle.particulars.cases > 3 * done:
            size = max(1, min(LARGEST_CHUNK, int(SECONDS_FOR_A_CHUNK * done / spent)))
            yield from _in_processes(exhibits, size, path, examiner.effort, workers)


def _in_processes(
    exhibits: Iterator[Exhibit], size: int, path: Path, effort: Effort, workers: int
) -> Iterator[tuple[int, Account]]:
    """In order, with only a few chunks in memory at a time."""
    waiting: deque[tuple[int, Future[Account]]] = deque()
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent)
    try:
        while (chunk := list(islice(exhibits, size))) or waiting:
            if chunk:
                waiting.append((len(chunk), pool.submit(_examine, path, effort, chunk)))
            if not chunk or len(waiting) > 4 * workers:
                count, future = waiting.popleft()
                yield count, future.result()
    finally:
        pool.shutdown(wait=not waiting, cancel_futures=True)


def _follow_parent() -> None:
    """A worker ends with the command, however that ends."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=wait, daemon=True).start()


def _examine(path: Path, effort: Effort, exhibits: list[Exhibit]) -> Account:
    return _examiner(path, effort).examine(exhibits)


@cache
def _examiner(path: Path, effort: Effort) -> Examiner:
    bundle = open_bundle(path)
    return Examiner(bundle, bench.open_evaluation(bundle), effort)
