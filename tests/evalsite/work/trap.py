"""A plug-in stage that changes nothing, but misbehaves in a worker on an input whose first pixel is `level`."""

import itertools
import os
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Literal

import numpy as np

from solver.system import Stage


class Trap(Stage):
    kind: Literal["trap"] = "trap"
    does: str = "nothing"
    level: int = 0
    sprung: str = ""
    """A file to which each worker that gets there adds its id."""

    def apply(self, images):
        is_worker = Path(sys.argv[0]).name == "process.py"
        if is_worker and (np.rint(images[:, 0, 0, 0] * 255) == self.level).any():
            if self.does == "spin":
                subprocess.Popen(["sleep", "600"])
            with Path(self.sprung).open("a") as file:
                print(os.getpid(), file=file)
            getattr(self, f"_{self.does}")()
        return images

    def affine(self):
        return np.ones(1), np.zeros(1)

    def _nothing(self):
        pass

    def _sleep(self):
        time.sleep(600)

    def _spin(self):
        """In C, holding the interpreter's lock, so that not even the heartbeat runs."""
        any(itertools.repeat(False))

    def _crash(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.raise_signal(signal.SIGSEGV)

    def _grow(self):
        hoard = np.ones(10**8, np.uint8)
        time.sleep(600 * hoard[0].item())

    def _overreach(self):
        np.ones(2**60, np.uint8)
