"""Whether a model, a data set and a protocol fit together. Checked before anything is launched."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from solver.archives import some_of
from solver.class_values import by_class_values
from solver.datasets import Dataset
from solver.datasets.labels import NUMBERING, numbering_choices
from solver.encoding import TEXT_SHAPE, Encoding
from solver.errors import Ambiguous, InputError
from solver.failure import FailureEvent
from solver.measuring import risk_of
from solver.models import Model
from solver.protocol import Protocol
from solver.selection import select_cases
from solver.system import System
from solver.system.detectors.squeeze import Squeeze
from solver.tables import name_in
from solver.threats.semantic import Semantic

# A stray label is a fault of that case, which ends in `error`. More than this share is a fault of the file.
STRAY_LABEL_SHARE = 0.01
MOST_NAMED = 10


def require_labels_fit(labels: np.ndarray, class_count: int) -> None:
    low, high = int(labels.min()), int(labels.max())
    strays = int(((labels < 0) | (labels >= class_count)).sum())
    facts = f"The labels run from {low} to {high}, but the model's classes are 0 to {class_count - 1}."
    if low >= 1 and high == class_count:
        choices = numbering_choices(high)
        raise Ambiguous(f"{facts} Set data.numbering to {' or '.join(choices)}.", NUMBERING, choices)
    if strays > max(1, STRAY_LABEL_SHARE * len(labels)):
        raise InputError(f"{facts} Use the labels that this model was made for.", "data.labels")


def aligned(dataset: Dataset, model: Model, classes: Sequence[str] | None = None) -> Dataset:
    """Labels that were names, as the model's class indexes. `classes` is the protocol's `data.classes`."""
    dataset = by_class_values(dataset, model, classes)
    if dataset.class_names is None:
        return dataset
    if classes:
        _require_names_fit(tuple(classes), model.class_count)
        _require_models_order(classes, model.class_names or ())
    names = tuple(classes or model.class_names or ())
    if names == dataset.class_names or _keeps_its_own_order(dataset, names, model.class_count):
        return dataset
    if not names:
        raise InputError(_no_names(dataset.class_names, model.class_count), "data.classes")
    indexes = np.array(_indexes_of(dataset.class_names, names))
    return replace(dataset, labels=indexes[dataset.labels], class_names=names)


def _keeps_its_own_order(dataset: Dataset, names: Sequence[str], class_count: int) -> bool:
    """A file that numbers its classes needs no other names, but none may contradict it."""
    own = [_plain(name) for name in dataset.class_names or ()]
    positions = {_plain(name): at for at, name in enumerate(names)}
    agrees = all(positions.get(name, at) == at for at, name in enumerate(own))
    return dataset.is_numbered and len(own) == class_count and agrees


def _no_names(labels: Sequence[str], class_count: int) -> str:
    advice = (
        "The labels are names, but the classes have no names. List them in the order of the model's outputs."
    )
    if len(labels) != class_count or class_count > 2 * MOST_NAMED:
        return advice
    alphabet = json.dumps(sorted(labels), ensure_ascii=False)
    return f"{advice} If the model was trained on sorted names, as from folders, that is {alphabet}."


def _indexes_of(labels: Sequence[str], names: Sequence[str]) -> list[int]:
    """An exact match comes first, since "a" and "A" may both be classes."""
    exact, plain = defaultdict(list), defaultdict(list)
    for at, name in enumerate(names):
        exact[name].append(at)
        plain[_plain(name)].append(at)
    found = [exact[label] or plain[_plain(label)] for label in labels]
    for label, indexes in zip(labels, found, strict=True):
        if len(indexes) != 1:
            known = some_of(list(names), MOST_NAMED)
            raise InputError(
                f'The label "{label[:40]}" does not name one class: the classes are {known}. '
                "Correct the label, or list the labels in the order of the model's outputs.",
                "data.classes",
            )
    return [indexes[0] for indexes in found]


def _require_numbers_are_indexes(labels: np.ndarray, names: Sequence[str]) -> None:
    """A model that was trained on folders 0 to 10, sorted as text, has the class "10" as its output 2."""
    if not all(re.fullmatch("[0-9]{1,9}", name) for name in names):
        return
    numbers = [int(name) for name in names]
    if numbers != list(range(len(numbers))) and np.isin(labels, numbers).all():
        raise Ambiguous(
            f"The classes are named {some_of(list(names), MOST_NAMED)}, so a label could be a name or a position. "
            "Set data.numbering to names or from_0.",
            NUMBERING,
            {
                "names": "Each label is a class's name",
                "from_0": "Each label counts the model's outputs from 0",
            },
        )


def _require_models_order(classes: Sequence[str], own: Sequence[str]) -> None:
    positions = {_plain(name): at for at, name in enumerate(own)}
    for at, name in enumerate(classes):
        if name not in own[at : at + 1] and positions.get(_plain(name), at) != at:
            facts = (
                f'"{name}" is listed as class {at}, but the model calls class {positions[_plain(name)]} that.'
            )
            raise InputError(f"{facts} List the names in the order of the model's outputs.", "data.classes")


def _plain(name: str) -> str:
    return name_in(name.replace("_", " "))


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
        _require_numbers_are_indexes(dataset.labels, names)
    require_labels_fit(dataset.labels, system.model.class_count)
    if max(protocol.failure.targets or [0]) >= system.model.class_count:
        raise InputError(f"The model's classes are 0 to {system.model.class_count - 1}.", "failure.targets")
    if protocol.data.classes is not None:
        _require_names_fit(protocol.data.classes, system.model.class_count)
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


def _require_names_fit(names: tuple[str, ...], class_count: int) -> None:
    if len(names) != class_count:
        raise InputError(
            f"There are {len(names)} names for the model's {class_count} classes.", "data.classes"
        )
    if len(set(names)) != len(names):
        raise InputError(
            "Two classes have the same name, so readers could not tell them apart.", "data.classes"
        )
