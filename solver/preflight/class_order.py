"""Whether a model that has no names for its classes was trained on sorted names, as from folders."""

from dataclasses import replace

import numpy as np
from scipy.special import bdtrc

from solver.cost import Meter
from solver.datasets import Dataset
from solver.preflight.trial import MOST_CASES, trial_of
from solver.protocol import Protocol
from solver.system import System

LUCK = 1e-3
"""The chance that guessing would do as well."""
LEAST_ACCURACY = 0.5


def confirmed_order(protocol: Protocol, system: System, dataset: Dataset) -> list[str] | None:
    """The data's class names as PyTorch, Keras and scikit-learn sort them, if the system's answers bear it out."""
    own = dataset.class_names or ()
    if len(own) != system.model.class_count:
        return None
    names = sorted(own)
    labels = np.array([names.index(name) for name in own])[dataset.labels]
    trial = trial_of(protocol, system, dataset, [0], None, Meter())
    trial = replace(trial, indexes=_some_of_each(labels, len(names)))
    confusion = np.zeros((len(names), len(names)))
    np.add.at(confusion, (labels[trial.indexes], trial.response.predictions), 1)
    return names if _shows_skill(confusion) and _beats_every_other_order(confusion) else None


def _some_of_each(labels: np.ndarray, classes: int) -> list[int]:
    each = max(2, MOST_CASES // 2 // classes)
    return [int(index) for label in range(classes) for index in np.flatnonzero(labels == label)[:each]]


def _shows_skill(confusion: np.ndarray) -> bool:
    right, count = int(confusion.trace()), int(confusion.sum())
    by_chance = confusion.sum(axis=0) @ confusion.sum(axis=1) / count**2
    return bool(right >= LEAST_ACCURACY * count and bdtrc(right - 1, count, by_chance) < LUCK)


def _beats_every_other_order(confusion: np.ndarray) -> bool:
    from scipy.optimize import linear_sum_assignment  # slow to import

    lose_ties = np.eye(len(confusion)) / (len(confusion) + 1)
    return np.array_equal(*linear_sum_assignment(confusion - lose_ties, maximize=True))
