"""How the system does on untouched examples: a quick check that the model and the data were understood."""

import time
from dataclasses import dataclass

import numpy as np

from solver.cost import Meter
from solver.datasets import Dataset
from solver.preflight import accuracy
from solver.preflight.trial import trial_of
from solver.protocol import Protocol
from solver.system import System

MOST_EXAMPLES = 10_000
SECONDS = 4.0
BATCH = 8
REJECTED = -1
# How far from guessing towards perfect an accuracy must be before it stops looking like a set-up mistake.
CLEAR_OF_CHANCE = 0.2


@dataclass(frozen=True)
class CleanRun:
    labels: np.ndarray
    answers: np.ndarray
    """A class, or REJECTED."""
    class_count: int

    @property
    def count(self) -> int:
        return len(self.labels)

    @property
    def correct(self) -> int:
        return int(((self.labels == self.answers) & (self.answers != REJECTED)).sum())

    @property
    def rejected(self) -> int:
        return int((self.answers == REJECTED).sum())

    @property
    def is_near_chance(self) -> bool:
        """Among the examples that were answered."""
        chance = 1 / self.class_count
        return self.correct < (self.count - self.rejected) * (chance + CLEAR_OF_CHANCE * (1 - chance))


def run_clean(
    system: System, dataset: Dataset, most: int = MOST_EXAMPLES, seconds: float = SECONDS
) -> CleanRun:
    """Examples are taken in a fixed random order, so stopping early is fair even to data sorted by class."""
    stream = np.random.default_rng(0)
    order = stream.permutation(len(dataset))[:most]
    deadline = time.monotonic() + seconds
    answers: list[int] = []
    for start in range(0, len(order), BATCH):
        images = dataset.images(order[start : start + BATCH].tolist())
        response = system.respond(images, [stream] * len(images))
        answers.extend(np.where(response.rejected, REJECTED, response.predictions))
        if time.monotonic() >= deadline:
            break
    return CleanRun(dataset.labels[order[: len(answers)]], np.array(answers), system.model.class_count)


def doubt_about(protocol: Protocol, system: System, dataset: Dataset) -> str:
    """What preflight will say against the clean accuracy, such as that a normalisation would raise it."""
    found = accuracy.observe(trial_of(protocol, system, dataset, list(range(len(dataset))), None, Meter()))
    return "" if found.level == "ok" else found.message
