"""Whether a model, a data set and a protocol fit together. Checked before anything is launched."""

import math

import numpy as np

from solver.aligning import aligned, require_labels_fit, require_names_fit, require_numbers_are_indexes
from solver.datasets import Dataset
from solver.encoding import TEXT_SHAPE, Encoding
from solver.errors import InputError
from solver.failure import FailureEvent
from solver.measuring import risk_of
from solver.protocol import Protocol
from solver.selection import select_cases
from solver.system import System
from solver.system.detectors.squeeze import Squeeze
from solver.threats.semantic import Semantic


def require_fit_of_inputs(protocol: Protocol, system: System, dataset: Dataset) -> None:
    """The system and the threat can take these examples, whatever their labels."""
    if system.model.class_count < 2:
        raise InputError(
            "The model has a single output. Export it with one score for each class.", "system.model"
        )
    _require_one_medium(protocol, system, dataset)
    system.require_shape(dataset.shape)
    if isinstance(protocol.threat, Semantic):
        protocol.threat.require_shape(dataset.shape)


def require_fit(protocol: Protocol, system: System, dataset: Dataset) -> list[int]:
    """Return the indexes of the campaign's cases, or raise InputError with the place at fault."""
    require_fit_of_inputs(protocol, system, dataset)
    if not np.array_equal(aligned(dataset, system.model, protocol.data.classes).labels, dataset.labels):
        raise ValueError(
            "The labels are names in another order than the model's. Pass the data through `aligned`."
        )
    names = protocol.data.classes or system.model.class_names
    if names and not (dataset.class_names or protocol.data.numbering):
        require_numbers_are_indexes(dataset.labels, names)
    require_labels_fit(dataset.labels, system.model.class_count)
    if max(protocol.failure.targets or [0]) >= system.model.class_count:
        raise InputError(f"The model's classes are 0 to {system.model.class_count - 1}.", "failure.targets")
    if protocol.data.classes is not None:
        require_names_fit(protocol.data.classes, system.model.class_count)
    indexes = select_cases(protocol.data.cases, protocol.data.development, len(dataset))
    if system.is_random:
        _require_enough_draws(protocol.failure, len(indexes))
    return indexes


def _require_one_medium(protocol: Protocol, system: System, dataset: Dataset) -> None:
    data = "text" if dataset.is_text else "images"
    if (system.model.input_shape == TEXT_SHAPE) != dataset.is_text:
        reads = "images" if dataset.is_text else "text"
        raise InputError(
            f"The model reads {reads}, but the data is {data}. Change one of them.", "system.model"
        )
    if dataset.is_text:
        _require_no_image_parts(system)
    if (protocol.threat.encoding is Encoding.TEXT) != dataset.is_text:
        fix = 'Use family = "text".' if dataset.is_text else 'Choose one for images, such as "linf".'
        raise InputError(f"A {protocol.threat.family} threat cannot change {data}. {fix}", "threat.family")


def _require_no_image_parts(system: System) -> None:
    if system.stages:
        facts = f"The {system.stages[0].kind} stage works on images, but the data is text."
        raise InputError(f"{facts} Remove every stage.", "system.stages.0")
    if system.guard and isinstance(system.guard.detector, Squeeze):
        raise InputError('Squeezing works on images. For text, reject by "confidence".', "system.reject")
    if system.guard and system.guard.model and system.guard.model.input_shape != TEXT_SHAPE:
        raise InputError("The rule's model reads images, but the data is text. Change it.", "system.reject")


def _require_enough_draws(failure: FailureEvent, cases: int) -> None:
    """When all of n draws fail, the lower Clopper-Pearson limit is (risk / 2) ** (1 / n)."""
    needed = math.ceil(math.log(risk_of(failure, cases) / 2) / math.log(failure.probability))
    if failure.draws < needed:
        raise InputError(
            f"Even if all {failure.draws:,} draws failed, the lower limit would not reach {failure.probability:g}, "
            f"so no case could be broken. Take at least {needed:,}, or lower the probability.",
            "failure.draws",
        )
