"""Time and peak memory of `counterproof audit`: python -m benchmarks.audit [CASES ...]

With no sizes, it audits WK17a's first 500 cases at 0.1. Otherwise it audits a linear model on that many 8 x 8 images
of noise, where the audit's own bookkeeping is most of the work. Each campaign is really run first.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from benchmarks.campaigns import COMMAND, mnist
from benchmarks.linear import linear_model

SIDE, CLASSES = 8, 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int, nargs="*")
    parser.add_argument(
        "--workers", default="1", help="for the audit; the peak is that of the largest process"
    )
    arguments = parser.parse_args()
    print("| Campaign | Seconds | CPU seconds | Peak memory, MB |\n|---|---|---|---|")
    for cases in arguments.cases or [0]:
        with tempfile.TemporaryDirectory() as scratch:
            document = _linear(cases, Path(scratch)) if cases else _wk17a()
            figures = _measure(document, Path(scratch), arguments.workers)
            print(f"| {document['name']} | {' | '.join(f'{each:.0f}' for each in figures)} |", flush=True)


def _wk17a() -> dict[str, Any]:
    return mnist("wk17a.onnx", "0:500") | {"name": "WK17a, 500", "threat": {"family": "linf", "epsilon": 0.1}}


def _linear(cases: int, folder: Path) -> dict[str, Any]:
    random = np.random.default_rng(0)
    weights = random.normal(size=(SIDE * SIDE, CLASSES)).astype(np.float32)
    images = random.integers(0, 256, (cases, 1, SIDE, SIDE), np.uint8)
    np.savez(folder / "data.npz", images=images, labels=(images.reshape(cases, -1) @ weights).argmax(axis=1))
    (folder / "linear.onnx").write_bytes(linear_model(weights))
    files = {"system": {"model": "linear.onnx"}, "data": {"inputs": "data.npz"}}
    return files | {"name": f"Linear, {cases:,}", "threat": {"family": "linf", "epsilon": 0.002}}


def _measure(document: dict[str, Any], folder: Path, workers: str) -> tuple[float, float, float]:
    (folder / "campaign.toml").write_text(tomli_w.dumps(document))
    environment = os.environ | {"COUNTERPROOF_HOME": str(folder / "home")}
    quietly: dict[str, Any] = {"cwd": folder, "env": environment, "stdout": subprocess.DEVNULL}
    subprocess.run([COMMAND, "run", "campaign.toml", "--out", "bundle"], check=True, **quietly)
    started = time.monotonic()
    with subprocess.Popen([COMMAND, "audit", "bundle", "--workers", workers], **quietly) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The audit failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.monotonic() - started, usage.ru_utime + usage.ru_stime, megabytes


if __name__ == "__main__":
    main()
