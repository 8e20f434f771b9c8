"""A data set's labels as a model's class indexes, whether they came as names, positions or the model's own numbers."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from solver.datasets import Dataset
from solver.datasets.excerpt import Excerpt
from solver.datasets.labels import NUMBERING, numbering_choices
from solver.errors import Ambiguous, InputError
from solver.models import Model, OnnxModel
from solver.names import some_of
from solver.tables import name_in

# A stray label is a fault of that case, which ends in `error`. More than this share is a fault of the file.
STRAY_LABEL_SHARE = 0.01
MOST_NAMED = 10
_WHOLE = re.compile(r"-?[0-9]{1,9}")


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
        require_names_fit(tuple(classes), model.class_count)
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


def require_numbers_are_indexes(labels: np.ndarray, names: Sequence[str]) -> None:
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


def require_names_fit(names: tuple[str, ...], class_count: int) -> None:
    if len(names) != class_count:
        raise InputError(
            f"There are {len(names)} names for the model's {class_count} classes.", "data.classes"
        )
    if len(set(names)) != len(names):
        raise InputError(
            "Two classes have the same name, so readers could not tell them apart.", "data.classes"
        )


def by_class_values(dataset: Dataset, model: Model, classes: Sequence[str] | None = None) -> Dataset:
    """Labels that are the model's own numbers, such as scikit-learn's 3 and 7, as class indexes.

    They are left alone if they fit as indexes and not as those numbers.
    """
    names = model.class_names if isinstance(model, OnnxModel) else None
    are_indexes = dataset.class_names is not None or isinstance(dataset, Excerpt)  # as a campaign stored them
    if are_indexes or not names or not all(map(_WHOLE.fullmatch, names)):
        return dataset
    matches = dataset.labels[:, None] == np.array(names, int)
    if strays := dataset.labels[~matches.any(axis=1)].tolist():
        if dataset.labels.min() >= 0 and dataset.labels.max() < len(names):
            return dataset
        facts = f"The label {strays[0]} is none of the model's classes, which are {some_of(list(names), MOST_NAMED)}."
        raise InputError(f"{facts} Use the labels that this model was made for.", "data.labels")
    return replace(
        dataset, labels=matches.argmax(axis=1), class_names=tuple(classes or names), is_numbered=True
    )
