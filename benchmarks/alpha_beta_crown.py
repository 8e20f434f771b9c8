"""Time alpha,beta-CROWN on one core: WK17a at L-infinity 0.1, on the first MNIST test images.

    python -m benchmarks.alpha_beta_crown --checkout DIR --python PATH

Both name a working installation. Its verdicts are checked against MIPVerify's published ones. A new installation
compiles its imports on first use, so run a few cases with `--cases 0:10` before taking a time.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import psutil
import torch
from onnx import numpy_helper

from benchmarks.reference import reference_data
from solver.datasets import load_dataset

EPSILON = 0.1
PUBLISHED_CASES = 500
PROGRAM = "complete_verifier/abcrown.py"
RESULT = re.compile(r"^Result: (\S+).* in ([0-9.]+) seconds$", re.MULTILINE)
LOG_LINES_SHOWN = 20

# Its hook for other data wants a function that returns inputs, labels, the largest and least value, and epsilon.
LOADER = """\
import torch


def load(spec):
    data = torch.load("data.pt")
    return data["inputs"], data["labels"], torch.ones(1), torch.zeros(1), torch.tensor(spec["epsilon"])
"""


@dataclass(frozen=True)
class Verdict:
    case: int
    status: str
    seconds: float

    @property
    def state(self) -> str:
        """It does not tell a broken case from one that is wrong when clean."""
        if self.status.startswith("safe"):
            return "certified"
        return "error" if self.status.startswith("unsafe") else "open"


def configuration(time_limit: float, first_bounds: str) -> dict[str, object]:
    """Its defaults, apart from what makes it faster here: most cases are robust, so the attack comes second."""
    return {
        "general": {"device": "cpu"},
        "model": {"name": "mnist_cnn_4layer", "path": "weights.pt"},
        "data": {"dataset": 'Customized("loader.py", "load")'},
        "specification": {"epsilon": EPSILON},
        "attack": {"pgd_order": "after"},
        "solver": {"bound_prop_method": first_bounds},
        "bab": {"timeout": time_limit},
    }


def write_inputs(folder: Path, cases: list[int], settings: dict[str, object]) -> None:
    reference = reference_data()
    stored = onnx.load(reference / "models/wk17a.onnx").graph.initializer
    weights = {weight.name: torch.tensor(numpy_helper.to_array(weight)) for weight in stored}
    torch.save(weights, folder / "weights.pt")
    mnist = reference / "mnist"
    data = load_dataset(mnist / "t10k-images-idx3-ubyte.gz", mnist / "t10k-labels-idx1-ubyte.gz")
    examples = {"inputs": torch.tensor(data.images(cases)), "labels": torch.tensor(data.labels[cases])}
    torch.save(examples, folder / "data.pt")
    (folder / "loader.py").write_text(LOADER)
    (folder / "config.yaml").write_text(json.dumps(settings))  # JSON is also YAML


def run_on_one_core(command: list[str], folder: Path, core: int) -> tuple[str, float]:
    """The output, and the seconds from start to exit."""
    psutil.Process().cpu_affinity([core])  # the child inherits it
    environment = os.environ | dict.fromkeys(
        ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1"
    )
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # or every run would be charged for compiling torch
    started = time.monotonic()
    finished = subprocess.run(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return finished.stdout, time.monotonic() - started


def read_verdicts(log: str, cases: list[int]) -> list[Verdict]:
    results = RESULT.findall(log)
    if len(results) != len(cases):
        ending = "\n".join(log.splitlines()[-LOG_LINES_SHOWN:])
        raise SystemExit(f"{ending}\n\nalpha,beta-CROWN stopped after {len(results)} of {len(cases)} cases.")
    return [Verdict(case, status, float(took)) for case, (status, took) in zip(cases, results, strict=True)]


def contradictions(verdicts: list[Verdict]) -> list[int]:
    with (reference_data() / "mipverify/wk17a-linf0.1-first500.csv").open() as file:
        certified = {int(row["case"]) for row in csv.DictReader(file) if row["state"] == "certified"}
    decided = [verdict for verdict in verdicts if verdict.state != "open"]
    return [
        verdict.case for verdict in decided if (verdict.state == "certified") != (verdict.case in certified)
    ]


def report(verdicts: list[Verdict], seconds: float) -> None:
    counts = Counter(verdict.state for verdict in verdicts)
    open_cases = [verdict for verdict in verdicts if verdict.state == "open"]
    times = [verdict.seconds for verdict in verdicts]
    print(f"{len(verdicts)} cases in {seconds:.1f} s, of which {seconds - sum(times):.1f} s outside any case")
    print(f"{counts['certified']} certified, {counts['error']} errors, {counts['open']} open")
    print(f"median case: {np.median(times):.3f} s")
    if open_cases:
        spent = sum(verdict.seconds for verdict in open_cases)
        print(f"open: {[verdict.case for verdict in open_cases]}, which took {spent:.1f} s")
    if wrong := contradictions(verdicts):
        raise SystemExit(f"These cases contradict the published answers: {wrong}")
    print("no verdict contradicts the published answers")


def case_range(text: str) -> list[int]:
    start, stop = map(int, text.split(":"))
    if not 0 <= start < stop <= PUBLISHED_CASES:
        raise argparse.ArgumentTypeError(f"must lie within 0:{PUBLISHED_CASES}")
    return list(range(start, stop))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--checkout", type=Path, required=True, help="alpha,beta-CROWN's top folder")
    parser.add_argument("--python", type=Path, required=True, help="an interpreter that can run it")
    parser.add_argument("--cases", type=case_range, default=f"0:{PUBLISHED_CASES}", help="half-open range")
    parser.add_argument("--time-limit", type=float, default=120, help="seconds for each case")
    parser.add_argument("--first-bounds", choices=("alpha-crown", "crown"), default="crown")
    parser.add_argument("--core", type=int, default=psutil.Process().cpu_affinity()[0])
    parser.add_argument("--log", type=Path, help="where to keep its output")
    options = parser.parse_args()
    for path in (options.checkout / PROGRAM, options.python):
        if not path.is_file():
            parser.error(f"{path} does not exist")
    return options


def main() -> None:
    options = parse_arguments()
    # Not resolved: following a virtual environment's link would leave that environment.
    program = [str(path.absolute()) for path in (options.python, options.checkout / PROGRAM)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_inputs(folder, options.cases, configuration(options.time_limit, options.first_bounds))
        log, seconds = run_on_one_core([*program, "--config", "config.yaml"], folder, options.core)
    if options.log:
        options.log.write_text(log)
    report(read_verdicts(log, options.cases), seconds)


if __name__ == "__main__":
    main()
