"""WK17a at L-infinity 0.1: states, time, scaling with workers, and memory."""

import argparse
import os

from benchmarks.campaigns import mnist, run_campaign


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", default="0:10000")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every run would be charged for compiling torch
    document = mnist("wk17a.onnx", arguments.cases) | {"threat": {"family": "linf", "epsilon": 0.1}}
    runs = {workers: run_campaign(document, workers) for workers in arguments.workers}
    first = next(iter(runs.values()))
    for workers, run in runs.items():
        rate = (
            f"{len(run.cases) / run.seconds:.0f} cases/s, {first.seconds / run.seconds:.2f} times the first"
        )
        print(
            f"{workers} worker(s): {run.seconds:.1f} s, {rate}; largest worker {run.worker_megabytes:.0f} MB"
        )
        print(f"  states: {run.count('state')}")
        print(f"  settled by: {run.count('basis')}")
        print(f"  solver-attested: {run.count('solver_attested').get('true', 0)}")


if __name__ == "__main__":
    main()
