"""Timing `counterproof run` from outside, as a user would, start-up and bundle included."""

import csv
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil
import tomli_w

from benchmarks.reference import MNIST, reference_data

COMMAND = str(Path(sys.executable).with_name("counterproof"))
SAMPLE_SECONDS = 0.25


@dataclass(frozen=True)
class Run:
    seconds: float
    worker_megabytes: float
    """The largest resident size of any worker, with its HiGHS process."""
    cases: list[dict[str, str]]
    report: dict[str, Any]
    most_stored: int
    """The most candidates in the database for any one case."""

    def count(self, column: str) -> dict[str, int]:
        return dict(Counter(case[column] for case in self.cases).most_common())


def mnist(model: str, cases: str) -> dict[str, Any]:
    folder = reference_data()
    inputs, labels = MNIST
    return {
        "system": {"model": str(folder / "models" / model)},
        "data": {
            "inputs": str(folder / inputs),
            "labels": str(folder / labels),
            "cases": cases,
        },
    }


def run_campaign(document: dict[str, Any], workers: int) -> Run:
    """In an empty home."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "campaign.toml").write_text(tomli_w.dumps(document))
        seconds, peak = _timed_run(folder, workers)
        with (folder / "out/cases.csv").open(newline="") as table:
            cases = list(csv.DictReader(table))
        report = json.loads((folder / "out/report.json").read_text())
        return Run(seconds, peak / 2**20, cases, report, _most_stored(folder / "home"))


def _timed_run(folder: Path, workers: int) -> tuple[float, int]:
    """Seconds, and the largest worker's bytes. Every process is pinned to as many cores as there are workers."""
    cores = sorted(os.sched_getaffinity(0))[:workers]
    started, peak = time.monotonic(), 0
    process = psutil.Popen(
        [COMMAND, "run", "campaign.toml", "--out", "out", "--workers", str(workers)],
        cwd=folder,
        env=os.environ | {"COUNTERPROOF_HOME": str(folder / "home")},
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    while process.poll() is None:
        peak = max(peak, _largest_worker(process))
        time.sleep(SAMPLE_SECONDS)
    if process.returncode:
        raise SystemExit(f"counterproof run exited with {process.returncode}")
    return time.monotonic() - started, peak


def _most_stored(home: Path) -> int:
    query = "SELECT COUNT(*) FROM campaigns_candidate GROUP BY case_id"
    with closing(sqlite3.connect(home / "counterproof.sqlite3")) as database:
        return max((count for (count,) in database.execute(query)), default=0)


def _largest_worker(command: psutil.Process) -> int:
    with suppress(psutil.NoSuchProcess):
        families = [[worker, *worker.children()] for worker in command.children()]
        return max((sum(member.memory_info().rss for member in family) for family in families), default=0)
    return 0
