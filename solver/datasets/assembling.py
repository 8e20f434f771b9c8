"""From what readers give to a data set."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from solver.datasets.containers import is_matlab
from solver.datasets.dataset import LABELS, Dataset
from solver.datasets.label_files import given_labels
from solver.datasets.labels import Labels, numbered, one_for_each, understood
from solver.datasets.pixels import Gathered, written
from solver.datasets.readers import Examples, Request
from solver.errors import InputError
from solver.names import some_of

NO_LABELS = "The images file carries no labels, so a labels file is needed too."


def assembled(files: Sequence[Examples], request: Request, into: Path | None) -> Dataset:
    labels = _labels_from_headers(files, request)
    parts, own = zip(*(_gathered(examples, request, into) for examples in files), strict=True)
    labels = labels or _labels(files, own, [part.count for part in parts], request)
    pixels = written(parts, request, into)
    if labels.names:
        request.note(_on_names(labels))
    notes = tuple(request.notes)
    return Dataset(pixels, labels.indexes, labels.names, None, labels.is_numbered, notes, request.reading)


def _labels_from_headers(files: Sequence[Examples], request: Request) -> Labels | None:
    """Where it can be, a fault in the labels is found before any image is read."""
    if not all(examples.count for examples in files):
        return None
    return _labels(files, [each.labels for each in files], [each.count or 0 for each in files], request)


def _gathered(examples: Examples, request: Request, into: Path | None) -> tuple[Gathered, np.ndarray | None]:
    part, labels = Gathered(examples.is_scaled, request, into.parent if into else None), []
    for chunk in examples.chunks:
        part.add(chunk.pixels)
        if chunk.labels is not None:
            labels.append(np.asarray(chunk.labels))
    if not part.count:
        raise InputError("The file holds no images.")
    return part, _joined(labels) if labels else examples.labels


def _joined(labels: list[np.ndarray]) -> np.ndarray:
    is_mixed = len({each.dtype.kind for each in labels}) > 1
    return np.concatenate([each.astype(object) if is_mixed and each.ndim == 1 else each for each in labels])


def _labels(
    files: Sequence[Examples], own: Sequence[np.ndarray | None], counts: list[int], request: Request
) -> Labels:
    present = [each for each in own if each is not None]
    if request.labels and not present:
        request.note("The labels are those of the labels file, in the order of the images.")
        values = one_for_each(given_labels(request.labels, sum(counts), request), sum(counts), request)
        return _counted(values, None, request, is_matlab(request.labels))
    if len(present) < len(own):
        raise InputError(NO_LABELS, LABELS)
    if len({examples.class_names for examples in files}) > 1:
        raise InputError("The files name different classes. Use files of one data set.")
    values = _joined(
        [one_for_each(each, count, request) for each, count in zip(present, counts, strict=True)]
    )
    return _counted(values, files[0].class_names, request, any(each.may_count_from_one for each in files))


def _counted(values: np.ndarray, names: tuple[str, ...] | None, request: Request, is_suspect: bool) -> Labels:
    labels = understood(values, request)
    is_as_named = names and not is_suspect and labels.indexes.min() >= 0 and labels.indexes.max() < len(names)
    if not (request.is_one_hot or is_as_named) or request.reading.numbering:
        labels = numbered(labels, request, is_suspect)
    if not names or labels.names:
        return labels
    if labels.indexes.min() < 0 or labels.indexes.max() >= len(names):
        facts = f"The labels run from {labels.indexes.min()} to {labels.indexes.max()}"
        raise InputError(f"{facts}, but the file names {len(names)} classes. Use a labelled split.", LABELS)
    return Labels(labels.indexes, names, is_numbered=True)


def _on_names(labels: Labels) -> str:
    names = some_of(list(labels.names or ()), 10)
    if labels.is_numbered:
        return (
            f"The file numbers its classes: {names}. They are matched by name with the model's classes or "
            "data.classes. Failing those, the model's outputs are taken to be in this order."
        )
    return f"The labels are names: {names}. They are matched with the model's classes or data.classes."
