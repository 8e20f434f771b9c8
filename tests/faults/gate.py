"""A plug-in stage that changes nothing, but keeps a worker waiting at any case that the test holds.

So every fault finds work in flight, however fast or slow the machine is.
"""

import hashlib
import os
import time
from pathlib import Path
from typing import Literal

import numpy as np

from solver.system import Stage

ROOT = Path(__file__).parents[2]


class Wait(Stage):
    kind: Literal["wait"] = "wait"

    def apply(self, images):
        for image in images:
            hold = Path(os.environ["GATE_FOLDER"], name_of(image))
            while hold.exists():
                hold.with_suffix(f".{os.getpid()}").touch()
                time.sleep(0.05)
        return images


def name_of(image):
    return hashlib.sha256(np.round(image * 255).astype(np.uint8).tobytes()).hexdigest()


class Gate:
    def __init__(self, folder, images):
        self.folder, self.images = folder, images
        package = folder / "gate-1.0.dist-info"
        package.mkdir(parents=True)
        (package / "METADATA").write_text("Metadata-Version: 2.1\nName: gate\nVersion: 1.0\n")
        (package / "entry_points.txt").write_text("[counterproof.stages]\nwait = tests.faults.gate:Wait\n")
        self.environment = {"PYTHONPATH": f"{folder}{os.pathsep}{ROOT}", "GATE_FOLDER": str(folder)}

    def hold(self, case):
        (self.folder / name_of(self.images[case])).touch()

    def release(self, case):
        (self.folder / name_of(self.images[case])).unlink()

    def arrivals(self, case):
        """The ids of the processes that have waited at it."""
        return {int(path.suffix[1:]) for path in self.folder.glob(f"{name_of(self.images[case])}.*")}
