"""Run `counterproof vnnlib` on the VNN-COMP 2021 instances, and compare with the published answers."""

import argparse
import csv
import subprocess
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from benchmarks.counterexamples import is_counterexample
from benchmarks.reference import reference_data

COMMAND = [sys.executable, "-c", "from evalsite.cli import main; main()", "vnnlib"]
DECIDED = ("sat", "unsat")
GRACE_SECONDS = 10


@dataclass(frozen=True)
class Instance:
    category: str
    model: Path
    specification: Path
    timeout: float
    expected: str


@dataclass(frozen=True)
class Run:
    instance: Instance
    answer: str
    is_wrong: bool  # against the published answer, or with a counterexample that does not check out
    seconds: float

    @property
    def is_decided(self) -> bool:
        return self.answer in DECIDED and not self.is_wrong and self.seconds <= self.instance.timeout


def read_instances(folder: Path) -> list[Instance]:
    with (folder / "expected.csv").open(newline="") as file:
        return [
            Instance(
                category=Path(row["model"]).parts[0],
                model=folder / row["model"],
                specification=folder / row["property"],
                timeout=float(row["timeout"]),
                expected=row["answer"],
            )
            for row in csv.DictReader(file)
        ]


def run(instance: Instance) -> Run:
    command = [*COMMAND, str(instance.model), str(instance.specification), "--timeout", str(instance.timeout)]
    started = time.monotonic()
    try:
        output = subprocess.check_output(command, text=True, timeout=instance.timeout + GRACE_SECONDS)
    except subprocess.SubprocessError:
        output = "error"
    seconds = time.monotonic() - started
    answer, _, assignment = output.partition("\n")
    is_refuted = answer == "sat" and not is_counterexample(instance.model, instance.specification, assignment)
    return Run(instance, answer, is_refuted or (answer in DECIDED and answer != instance.expected), seconds)


def describe(done: Run) -> str:
    answer = f"{done.answer} (wrong)" if done.is_wrong else done.answer
    return f"{done.seconds:7.2f} s  {answer:<8}{done.instance.model.name}  {done.instance.specification.name}"


def table(runs: Sequence[Run]) -> str:
    categories = dict.fromkeys(done.instance.category for done in runs)
    groups = {name: [done for done in runs if done.instance.category == name] for name in categories}
    header = f"{'category':<12}{'instances':>10}{'decided':>9}{'wrong':>7}{'total s':>9}{'slowest s':>11}"
    return "\n".join([header, *(_row(name, group) for name, group in (groups | {"all": list(runs)}).items())])


def _row(name: str, runs: Sequence[Run]) -> str:
    decided, wrong = sum(done.is_decided for done in runs), sum(done.is_wrong for done in runs)
    seconds = [done.seconds for done in runs]
    return f"{name:<12}{len(runs):>10}{decided:>9}{wrong:>7}{sum(seconds):>9.1f}{max(seconds):>11.1f}"


def main() -> int:
    parser = argparse.ArgumentParser("python -m benchmarks.vnncomp", description=__doc__)
    parser.add_argument("--only", metavar="CATEGORY", help="test, acasxu, mnistfc or verivital")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="instances to run at once")
    arguments = parser.parse_args()
    instances = read_instances(reference_data() / "vnncomp2021")
    chosen = [instance for instance in instances if arguments.only in (None, instance.category)]
    if not chosen or arguments.jobs < 1:
        parser.error("--only must name a category, and --jobs must be at least 1")
    runs = []
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for done in pool.map(run, chosen):
            print(describe(done), file=sys.stderr)
            runs.append(done)
    print(table(runs))
    return int(any(done.is_wrong or done.answer == "error" for done in runs))


if __name__ == "__main__":
    sys.exit(main())
