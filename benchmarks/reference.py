"""Where the benchmarks find the public models, data and published answers."""

import os
from pathlib import Path

from solver.datasets import Dataset, load_dataset

VARIABLE = "COUNTERPROOF_REFERENCE_DATA"
BESIDE_CHECKOUT = Path(__file__).resolve().parents[2] / "shared" / "data"

MNIST = ("mnist/t10k-images-idx3-ubyte.gz", "mnist/t10k-labels-idx1-ubyte.gz")
CIFAR_IMAGES = "cifar10/test-first1000.npz"
CIFAR_NORMALIZE = {"kind": "normalize", "mean": [0.4914, 0.4822, 0.4465], "std": [0.2471, 0.2435, 0.2616]}


def reference_data() -> Path:
    """Return the folder of reference data, or exit with a message that says how to name it."""
    folder = Path(os.environ.get(VARIABLE) or BESIDE_CHECKOUT)
    if not folder.is_dir():
        raise SystemExit(
            f"There is no reference data at {folder}. Set {VARIABLE} to the folder that holds it."
        )
    return folder.resolve()


def reference_dataset(inputs: str, labels: str | None = None) -> Dataset:
    folder = reference_data()
    return load_dataset(folder / inputs, folder / labels if labels else None)
