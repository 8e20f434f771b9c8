import argparse

from evalsite import installation
from evalsite.campaigns.work.pool import WorkerPool
from evalsite.commands.worker import work_until_interrupted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none."""


def run(arguments: argparse.Namespace) -> int:
    installation.prepare()
    with WorkerPool(0) as pool:
        print("Sweeping. Press Ctrl-C to stop.", flush=True)
        work_until_interrupted(pool)
    return 0
