"""Whether a model, a data set and a protocol fit together. Checked before anything is launched."""

import math

import numpy as np

from solver.datasets import Dataset
from solver.errors import InputError
from solver.failure import FailureEvent
from solver.measuring import risk_of
from solver.protocol import Protocol
from solver.selection import select_cases
from solver.system import System

# A stray label is a fault of that case, which ends in `error`. More than this share is a fault of the file.
STRAY_LABEL_SHARE = 0.01


def require_labels_fit(labels: np.ndarray, class_count: int) -> None:
    low, high = int(labels.min()), int(labels.max())
    strays = int(((labels < 0) | (labels >= class_count)).sum())
    counts_from_one = low >= 1 and high == class_count
    if counts_from_one or strays > max(1, STRAY_LABEL_SHARE * len(labels)):
        fix = (
            "Subtract 1 from each label."
            if counts_from_one
            else "Use the labels that this model was made for."
        )
        facts = f"The labels run from {low} to {high}, but the model's classes are 0 to {class_count - 1}."
        raise InputError(f"{facts} {fix}", "data.labels")


def require_fit(protocol: Protocol, system: System, dataset: Dataset) -> list[int]:
    """Return the indexes of the campaign's cases, or raise InputError with the place at fault."""
    if system.model.class_count < 2:
        raise InputError(
            "The model has a single output. Export it with one score for each class.", "system.model"
        )
    system.require_shape(dataset.shape)
    require_labels_fit(dataset.labels, system.model.class_count)
    if max(protocol.failure.targets or [0]) >= system.model.class_count:
        raise InputError(f"The model's classes are 0 to {system.model.class_count - 1}.", "failure.targets")
    if protocol.data.classes is not None:
        _require_names_fit(protocol.data.classes, system.model.class_count)
    indexes = select_cases(protocol.data.cases, protocol.data.development, len(dataset))
    if system.is_random:
        _require_enough_draws(protocol.failure, len(indexes))
    return indexes


def _require_enough_draws(failure: FailureEvent, cases: int) -> None:
    """When all of n draws fail, the lower Clopper-Pearson limit is (risk / 2) ** (1 / n)."""
    needed = math.ceil(math.log(risk_of(failure, cases) / 2) / math.log(failure.probability))
    if failure.draws < needed:
        raise InputError(
            f"Even if all {failure.draws:,} draws failed, the lower limit would not reach {failure.probability:g}, "
            f"so no case could be broken. Take at least {needed:,}, or lower the probability.",
            "failure.draws",
        )


def _require_names_fit(names: tuple[str, ...], class_count: int) -> None:
    if len(names) != class_count:
        raise InputError(
            f"There are {len(names)} names for the model's {class_count} classes.", "data.classes"
        )
    if len(set(names)) != len(names):
        raise InputError(
            "Two classes have the same name, so readers could not tell them apart.", "data.classes"
        )
