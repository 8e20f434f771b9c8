"""Which example each sample number stood for, so that a folder is not resumed with other data."""

import hashlib
import re

import numpy as np

from solver.batch.folder import BatchFolder
from solver.datasets import Dataset
from solver.errors import InputError
from solver.files import read_file

ORIGINALS = "originals.txt"
ENTRY = re.compile(rb"([0-9]{1,15}) ([0-9a-f]{64})")
# A multiple of 255, so that 8-bit images agree however they were divided down to 0..1.
STEPS = 65535


def record_original(folder: BatchFolder, data: Dataset, sample: int) -> None:
    """Call with the folder locked, before appending the sample's row."""
    with (folder.path / ORIGINALS).open("ab") as file:
        # The line ending comes first, so that a half-written entry cannot spoil the next.
        file.write(b"\n%d %s" % (sample + 1, _digest(data, sample)))


def require_same_originals(folder: BatchFolder, data: Dataset) -> None:
    """Compare every solved sample that `data` has, so a longer or shorter copy of the same data passes."""
    for sample, digest in _recorded(folder).items():
        is_solved = 0 <= sample < len(data) and folder.last(sample) is not None
        if is_solved and digest != _digest(data, sample):
            raise InputError(
                f"{folder.path.name} holds results for other data: the example at index {sample} is not the "
                "one that was solved. Pass the same data in the same order, or use another save_path."
            )


def _recorded(folder: BatchFolder) -> dict[int, bytes]:
    path = folder.path / ORIGINALS
    entries = map(ENTRY.fullmatch, read_file(path).splitlines() if path.exists() else [])
    return {int(entry[1]) - 1: entry[2] for entry in entries if entry}


def _digest(data: Dataset, sample: int) -> bytes:
    steps = np.rint(data.images([sample]).astype(np.float64) * STEPS).astype("<u2")
    return hashlib.sha256(b"%d " % data.labels[sample] + steps.tobytes()).hexdigest().encode()
