import argparse
import math
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="an ONNX file")
    parser.add_argument("specification", type=Path, metavar="SPEC", help="a VNN-LIB file")
    parser.add_argument(
        "--timeout",
        type=_seconds,
        default=math.inf,
        metavar="S",
        help="seconds for the whole command (default: no limit)",
    )


def run(arguments: argparse.Namespace) -> int:
    # The interpreter's start counts too, and its processor time is the part of it that can be known.
    with _timeout_at(time.monotonic() + arguments.timeout - time.process_time()):
        from solver.vnnlib import solve  # importing the numerical libraries is part of the timed work

        result = solve(arguments.model, arguments.specification, arguments.timeout)
    with suppress(BrokenPipeError):  # a reader may want only the first line
        print(result, flush=True)
    return 0


def _seconds(text: str) -> float:
    with suppress(ValueError):
        if float(text) > 0:
            return float(text)
    raise argparse.ArgumentTypeError("expected a positive number of seconds")


@contextmanager
def _timeout_at(deadline: float) -> Iterator[None]:
    """End the process with the answer `timeout`, even in a step that never looks at the clock."""
    finished = threading.Event()

    def watch() -> None:
        if not finished.wait(min(deadline - time.monotonic(), threading.TIMEOUT_MAX)):
            os.write(sys.stdout.fileno(), b"timeout\n")
            os._exit(0)  # HiGHS's process ends with its parent

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        finished.set()
        watcher.join()  # so that only one answer is ever printed
