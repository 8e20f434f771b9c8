import argparse
import time
from contextlib import suppress

from evalsite import installation
from evalsite.artifacts import reachability
from evalsite.commands import options
from evalsite.workers.pool import WorkerPool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_workers(parser)


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    reachability.require_own()
    with WorkerPool(arguments.workers) as pool:
        print(f"Workers: {arguments.workers}. Press Ctrl-C to stop.", flush=True)
        work_until_interrupted(pool)
    return 0


def work_until_interrupted(pool: WorkerPool) -> None:
    pool.begin()
    with suppress(KeyboardInterrupt):
        while True:
            pool.tend()
            time.sleep(1)
