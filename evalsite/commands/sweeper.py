import argparse

from evalsite import installation
from evalsite.commands.worker import work_until_interrupted
from evalsite.workers.pool import WorkerPool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    with WorkerPool(0) as pool:
        print("Sweeping. Press Ctrl-C to stop.", flush=True)
        work_until_interrupted(pool)
    return 0
