"""Storing models and data sets. Each is read first, so that only what can be used is stored."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from evalsite.artifacts import outages, scratch, store
from evalsite.artifacts.models import Artifact
from evalsite.campaigns.inputs.library import NAME_LENGTH, PIXELS, distinct, keys_of, npy, storable
from evalsite.campaigns.models import DataFile, ModelFile
from solver.archives import pack
from solver.datasets import Dataset, load_dataset, pack_texts
from solver.datasets.dataset import INPUTS, LABELS
from solver.datasets.options import Reading
from solver.errors import InputError
from solver.files import open_file
from solver.models import is_reference, load_model
from solver.records import Record


class Recipe(Record):
    """Everything besides the files that decided how they were read."""

    format: int = 1
    """Raise it when the readers would make something else of the same files."""
    asked: Reading
    model_shape: tuple[int, ...]


@dataclass(frozen=True)
class _Given:
    path: Path
    sha256: str
    place: str


def add_model(name: str, source: bytes | Path | str, by: User | None) -> ModelFile:
    """Raises InputError, and stores nothing, unless this is a model that can be run.

    Only a model given by its path can have weights in a second file. Text is the name of a Hugging Face or
    plug-in model, and never a path.
    """
    if isinstance(source, str) and not is_reference(source):
        raise InputError('Write "hf:owner/name" for a Hugging Face model, or "plugin:name".', "system.model")
    with outages.recognised():
        model = load_model(source, name)
    artifact = store.put_file(io.BytesIO(model.content))
    with transaction.atomic():
        store.record([artifact])
        identity = {
            "name": storable(name)[-NAME_LENGTH:],
            "artifact": artifact,
            "uploaded_by": by,
            # An imported bundle can have made a row for the same file, and said what it liked of it.
            "input_shape": list(model.input_shape),
            "class_count": model.class_count,
            "class_names": distinct(model.class_names or ()),
        }
        return ModelFile.objects.filter(**identity).first() or ModelFile.objects.create(**identity)


def add_data(
    name: str,
    inputs: bytes | Path,
    labels_name: str,
    labels: bytes | Path | None,
    by: User | None,
    reading: Reading | None = None,
    *,
    model_shape: Sequence[int] | None = None,
    room: Path | None = None,
) -> DataFile:
    """Raises InputError, and stores nothing, unless these are labelled images or texts.

    A folder is stored as one zip. Files that were read in this way before are not decoded again, unless what
    was stored of them needs mending. `room` is a scratch folder to work in.
    """
    recipe = Recipe(asked=reading or Reading(), model_shape=tuple(model_shape or ()))
    with outages.recognised(), scratch.folder(room) as folder:
        given = _as_file(inputs, folder / "inputs", INPUTS)
        given_labels = None if labels is None else _as_file(labels, folder / "labels", LABELS)
        identity = {
            "name": storable(name)[-NAME_LENGTH:],
            "inputs_id": given.sha256,
            "labels_name": storable(labels_name)[-NAME_LENGTH:],
            "labels_id": given_labels and given_labels.sha256,
            "uploaded_by": by,
        }
        known = _read_before(identity, recipe)
        return known if known and _is_sound(known) else _read(identity, recipe, given, given_labels, folder)


def _as_file(source: bytes | Path, spare: Path, place: str) -> _Given:
    if isinstance(source, bytes):
        spare.write_bytes(source)
    elif source.is_dir():
        with spare.open("w+b") as target:
            pack(source, target, place)
    path = spare if spare.exists() or isinstance(source, bytes) else source
    with open_file(path, place) as file:
        return _Given(path, store.hash_of(file), place)


def _read_before(identity: dict[str, Any], recipe: Recipe) -> DataFile | None:
    for known in DataFile.objects.filter(**identity, index_array=None, recipe__format=recipe.format):
        was_settled_so = bool(known.reading) and known.reading == keys_of(recipe.asked)
        if was_settled_so or Recipe.model_validate(known.recipe) == recipe:
            return known
    return None


def _is_sound(known: DataFile) -> bool:
    hashes = filter(None, [known.inputs_id, known.labels_id, known.pixel_array_id, known.label_array_id])
    return all(store.check(sha256) is store.Condition.SOUND for sha256 in hashes)


def _read(
    identity: dict[str, Any], recipe: Recipe, inputs: _Given, labels: _Given | None, folder: Path
) -> DataFile:
    pixel_array, label_array = folder / PIXELS, folder / "label-array.npy"
    dataset = load_dataset(
        inputs.path,
        labels.path if labels else None,
        recipe.asked,
        model_shape=recipe.model_shape or None,
        into=pixel_array,
    )
    if dataset.is_text:
        pixel_array.write_bytes(pack_texts(dataset))
    label_array.write_bytes(npy(dataset.labels))  # np.save would not say why a write failed
    originals = [_keep(each) for each in (inputs, labels) if each]
    arrays = {"pixel_array": store.put_path(pixel_array), "label_array": store.put_path(label_array)}
    with transaction.atomic():
        store.record([*originals, *arrays.values()])
        return _read_before(identity | arrays, recipe) or DataFile.objects.create(
            **identity, **arrays, **_understood(dataset), recipe=recipe.model_dump(mode="json")
        )


def _keep(given: _Given) -> Artifact:
    artifact = store.put_path(given.path)
    if artifact.sha256 != given.sha256:
        raise InputError("The file changed while it was being read. Try again once it is whole.", given.place)
    return artifact


def _understood(dataset: Dataset) -> dict[str, Any]:
    return {
        "count": len(dataset),
        "shape": list(dataset.shape),
        "class_names": list(map(storable, dataset.class_names or ())),
        "is_numbered": dataset.is_numbered,
        "reading": keys_of(dataset.reading),
        "notes": list(map(storable, dataset.notes)),
    }
