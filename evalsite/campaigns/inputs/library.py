"""Opening stored models and data sets, and the forms in which they are stored."""

import io
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from tokenize import TokenError
from typing import Any

import numpy as np

from evalsite.artifacts import outages, store
from evalsite.campaigns.models import DataFile, ModelFile
from solver.aligning import aligned
from solver.datasets import Dataset, unpack_texts
from solver.datasets.excerpt import excerpt
from solver.datasets.options import Reading
from solver.models import Model, load_model

NAME_LENGTH = 255
CLASS_NAME_LENGTH = 180
PIXELS = "pixels.npy"
"""The file that grows in the scratch folder while images are decoded."""


def keys_of(reading: Reading) -> dict[str, Any]:
    return reading.model_dump(mode="json", exclude_none=True)


def storable(text: str) -> str:
    """PostgreSQL takes no NUL, and no database takes half of a surrogate pair."""
    return text.replace("\x00", "").encode(errors="replace").decode()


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
    is_named = dataset.class_names or model_file.class_names
    return aligned(dataset, open_model(model_file), classes) if is_named else dataset


def own_class_names(model_file: ModelFile, data_file: DataFile | None) -> list[str]:
    """The model's names for its outputs, or else those of data that numbers just as many classes."""
    is_named = data_file and data_file.is_numbered and len(data_file.class_names) == model_file.class_count
    names: list[str] = model_file.class_names
    return names or (distinct(data_file.class_names) if data_file and is_named else [])


def _open_arrays(data_file: DataFile) -> Dataset:
    if data_file.is_text:
        return _open_texts(data_file.pixel_array_id)
    pixels = _mapped(data_file.pixel_array_id)
    labels = np.load(io.BytesIO(store.read_often(data_file.label_array_id)))
    return Dataset(pixels, labels, tuple(data_file.class_names) or None, is_numbered=data_file.is_numbered)


def _mapped(sha256: str) -> np.ndarray:
    path = store.local_path(sha256)
    try:
        with outages.using(path.parent):
            return np.load(path, mmap_mode="r")
    except (ValueError, EOFError, SyntaxError, TokenError):
        raise store.DamagedArtifact(sha256) from None


@lru_cache(maxsize=2)
def _indexes(sha256: str) -> np.ndarray:
    return np.load(io.BytesIO(store.read_often(sha256)))


@lru_cache(maxsize=2)
def _open_texts(sha256: str) -> Dataset:
    return unpack_texts(store.read_often(sha256))


@lru_cache(maxsize=4)
def open_stored_model(sha256: str, name: str) -> Model:
    return load_model(store.read_often(sha256), name)


def distinct(names: Sequence[str]) -> list[str]:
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
