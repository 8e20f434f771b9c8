"""Semantic campaigns through `counterproof run` with one worker: candidates, states, storage and time."""

import argparse
import os
import resource
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from benchmarks.campaigns import mnist, run_campaign
from benchmarks.reference import CIFAR_IMAGES, reference_data

ROTATE = {"kind": "rotate", "degrees": [-30, 30], "grid": 31}
TRANSLATE = {"kind": "translate", "pixels": [-3, 3], "grid": 5}
LIGHTING = [{"kind": kind, "grid": 3} for kind in ("brightness", "contrast", "rotate")]
RESNET = "hf:microsoft/resnet-50"
PHOTOGRAPHS = 4


def digits(transforms: list[dict[str, Any]], methods: list[str], oracle: str = "human") -> dict[str, Any]:
    return mnist("wk17a.onnx", "0:200") | {
        "threat": {"family": "semantic", "transforms": transforms},
        "search": {"methods": methods},
        "validity": {"oracle": oracle},
    }


def photographs(folder: Path) -> dict[str, Any]:
    """CIFAR-10 images enlarged to 224 pixels. They have no ImageNet labels, so the model's own answers stand in."""
    from solver.models import load_model

    small = np.load(reference_data() / CIFAR_IMAGES)["images"][:PHOTOGRAPHS]
    large = np.stack([np.asarray(Image.fromarray(each).resize((224, 224))) for each in small])
    labels = load_model(RESNET).outputs(large.transpose(0, 3, 1, 2) / np.float32(255)).argmax(axis=1)
    np.savez(folder / "photographs.npz", images=large, labels=labels)
    return {
        "system": {"model": RESNET},
        "data": {"inputs": str(folder / "photographs.npz")},
        "threat": {"family": "semantic", "transforms": LIGHTING},
    }


CAMPAIGNS = {
    "grid": lambda folder: digits([ROTATE, TRANSLATE], ["grid"]),
    "rotation": lambda folder: digits([ROTATE], ["grid"]),
    "rule": lambda folder: digits([ROTATE, TRANSLATE], ["grid"], "rule"),
    "random": lambda folder: digits([ROTATE, TRANSLATE], ["random"]),
    "refine": lambda folder: digits([ROTATE, TRANSLATE], ["refine"]),
    "resnet": photographs,
}


def measure(name: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        document, before = CAMPAIGNS[name](Path(scratch)), _children_cpu()
        run = run_campaign(document, workers=1)
    unjudged = sum(int(case["failing_unjudged"] or 0) for case in run.cases)
    print(f"{name}: {run.seconds:.1f} s, {_children_cpu() - before:.1f} s of CPU; {run.count('state')}")
    print(f"  {run.report['funnel']['generated']:,} generated, {unjudged:,} failing and unjudged")
    print(f"  at most {run.most_stored} stored for one case")


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--campaigns", nargs="+", choices=list(CAMPAIGNS), default=["grid", "rotation"])
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every run would be charged for compiling
    for name in parser.parse_args().campaigns:
        measure(name)


if __name__ == "__main__":
    main()
