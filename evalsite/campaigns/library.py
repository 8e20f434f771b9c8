"""Storing models and data sets, and opening them again."""

import io
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction

from evalsite.artifacts import store
from evalsite.campaigns.models import DataFile, ModelFile
from solver.datasets import Dataset, load_dataset, pack_texts, unpack_texts
from solver.datasets.excerpt import excerpt
from solver.errors import InputError
from solver.fit import aligned
from solver.models import Model, is_reference, load_model

NAME_LENGTH = 255
CLASS_NAME_LENGTH = 180


def add_model(name: str, source: bytes | Path | str, by: User | None) -> ModelFile:
    """Raises InputError, and stores nothing, unless this is a model that can be run.

    Only a model given by its path can have weights in a second file. Text is the name of a Hugging Face or
    plug-in model, and never a path.
    """
    if isinstance(source, str) and not is_reference(source):
        raise InputError('Write "hf:owner/name" for a Hugging Face model, or "plugin:name".', "system.model")
    model = load_model(source, name)
    with transaction.atomic():
        identity = {
            "name": name[-NAME_LENGTH:],
            "artifact": store.put(model.content),
            "uploaded_by": by,
            # An imported bundle can have made a row for the same file, and said what it liked of it.
            "input_shape": list(model.input_shape),
            "class_count": model.class_count,
            "class_names": _distinct(model.class_names or ()),
        }
        return ModelFile.objects.filter(**identity).first() or ModelFile.objects.create(**identity)


def add_data(
    name: str,
    inputs: bytes,
    labels_name: str,
    labels: bytes | None,
    by: User | None,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
) -> DataFile:
    """Raises InputError, and stores nothing, unless these are labelled images or texts."""
    dataset = load_dataset(inputs, labels, text_column=text_column, label_column=label_column)
    text_column, label_column = dataset.columns or ("", "")
    identity = {
        "name": name[-NAME_LENGTH:],
        "inputs": store.put(inputs),
        "labels_name": labels_name[-NAME_LENGTH:],
        "labels": None if labels is None else store.put(labels),
        "pixel_array": store.put(pack_texts(dataset) if dataset.is_text else npy(dataset.pixels)),
        "label_array": store.put(npy(dataset.labels)),
        "text_column": text_column,
        "label_column": label_column,
        "uploaded_by": by,
    }
    known = DataFile.objects.filter(**identity, index_array=None).first()
    return known or DataFile.objects.create(**identity, count=len(dataset), shape=list(dataset.shape))


def open_model(model_file: ModelFile) -> Model:
    return open_stored_model(model_file.artifact_id, model_file.name)


def open_data(data_file: DataFile) -> Dataset:
    """The pixels are mapped rather than read, so opening a large data set is cheap.

    Labels that the file gave as names are in no model's order yet: `open_labelled` has them so.
    """
    stored = _open_arrays(data_file)
    if data_file.index_array_id is None:
        return stored
    return excerpt(stored.pixels, _indexes(data_file.index_array_id), stored.labels, data_file.count)


def open_labelled(data_file: DataFile, model_file: ModelFile, classes: Sequence[str] | None) -> Dataset:
    """With labels that count the model's outputs. Raises InputError if a label's name is none of its classes."""
    dataset = open_data(data_file)
    return aligned(dataset, open_model(model_file), classes) if dataset.class_names else dataset


def _open_arrays(data_file: DataFile) -> Dataset:
    if data_file.is_text:
        return _open_texts(data_file.pixel_array_id)
    pixels = np.load(store.local_path(data_file.pixel_array_id), mmap_mode="r")
    return Dataset(pixels, np.load(io.BytesIO(store.read(data_file.label_array_id))))


@lru_cache(maxsize=2)
def _indexes(sha256: str) -> np.ndarray:
    return np.load(io.BytesIO(store.read(sha256)))


@lru_cache(maxsize=2)
def _open_texts(sha256: str) -> Dataset:
    return unpack_texts(store.read(sha256))


@lru_cache(maxsize=4)
def open_stored_model(sha256: str, name: str) -> Model:
    return load_model(store.read(sha256), name)


def _distinct(names: Sequence[str]) -> list[str]:
    """Readers must be able to tell classes apart, and ImageNet, for one, has two called "crane"."""
    plain = [name.replace("\x00", "").strip()[:CLASS_NAME_LENGTH] for name in names]
    counts = Counter(plain)
    return [
        name if name and counts[name] == 1 else f"{name} ({index})".strip()
        for index, name in enumerate(plain)
    ]


def npy(array: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()
