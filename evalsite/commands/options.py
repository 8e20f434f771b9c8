"""Options that several commands take."""

import argparse
import os
from collections.abc import Callable

from solver.protocol import LONGEST_TIME_LIMIT

MOST_DEFAULT_WORKERS = 8


def whole_number(fewest: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if not text.isdecimal() or int(text) < fewest:
            raise argparse.ArgumentTypeError(f"expected a whole number, {fewest} or more")
        return int(text)

    return count


def add_workers(parser: argparse.ArgumentParser, fewest: int = 1) -> None:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    parser.add_argument(
        "--workers",
        type=whole_number(fewest),
        default=min(cores, MOST_DEFAULT_WORKERS),
        metavar="N",
        help="how many workers to start; each uses one core (default here: %(default)s)",
    )


def seconds(text: str) -> float:
    if not 0 < float(text) <= LONGEST_TIME_LIMIT:
        raise argparse.ArgumentTypeError(f"expected more than 0 seconds, and at most {LONGEST_TIME_LIMIT:,}")
    return float(text)
