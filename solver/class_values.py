"""Labels that are a model's own numbers for its classes, such as the 3 and 7 of a model from scikit-learn."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from solver.archives import some_of
from solver.datasets import Dataset
from solver.datasets.excerpt import Excerpt
from solver.errors import InputError
from solver.models import Model, OnnxModel

_WHOLE = re.compile(r"-?[0-9]{1,9}")


def by_class_values(dataset: Dataset, model: Model, classes: Sequence[str] | None = None) -> Dataset:
    """The labels as class indexes. They are left alone if they fit as indexes and not as the model's numbers."""
    names = model.class_names if isinstance(model, OnnxModel) else None
    are_indexes = dataset.class_names is not None or isinstance(dataset, Excerpt)  # as a campaign stored them
    if are_indexes or not names or not all(map(_WHOLE.fullmatch, names)):
        return dataset
    matches = dataset.labels[:, None] == np.array(names, int)
    if strays := dataset.labels[~matches.any(axis=1)].tolist():
        if dataset.labels.min() >= 0 and dataset.labels.max() < len(names):
            return dataset
        facts = f"The label {strays[0]} is none of the model's classes, which are {some_of(list(names), 10)}."
        raise InputError(f"{facts} Use the labels that this model was made for.", "data.labels")
    return replace(
        dataset, labels=matches.argmax(axis=1), class_names=tuple(classes or names), is_numbered=True
    )
