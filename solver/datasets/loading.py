"""From files to a data set. A file's format is told from its content, never its name."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from solver.datasets import arrays, cifar, folders, parquet, pixel_cells, pixel_rows
from solver.datasets.assembling import assembled
from solver.datasets.dataset import INPUTS, LABELS, Dataset
from solver.datasets.labels import Labels, numbered
from solver.datasets.options import Reading
from solver.datasets.readers import Examples, Reader, Request, faults_at
from solver.datasets.refusals import refuse_known_formats
from solver.datasets.sources import Source
from solver.datasets.stored import held
from solver.datasets.texts import read_texts
from solver.datasets.wrappers import unwrapped
from solver.errors import InputError
from solver.mistakes import first_mistake

Given = str | Path | bytes

READERS: tuple[Reader, ...] = (arrays, parquet, cifar, folders, pixel_rows, pixel_cells)
"""The first that recognises a file reads it. What none does may be a table of texts."""
ONE_KIND = "Give one table of texts, or files that all hold images."
UNKNOWN = (
    "This is none of the formats that are read: IDX, NPY, NPZ, MAT, HDF5, a CIFAR binary batch, Parquet, "
    "a folder or zip of pictures, or a table of pixels or texts."
)


def load_dataset(
    inputs: Given | Sequence[Given],
    labels: Given | None = None,
    reading: Reading | None = None,
    *,
    model_shape: Sequence[int] | None = None,
    into: Path | None = None,
    **keys: object,
) -> Dataset:
    """Read labelled images or texts. Several inputs are joined in order. `keys` are fields of `Reading`.

    With `into`, images are written to that NPY file a chunk at a time and mapped from it. Raises InputError, or
    Ambiguous where a key would settle the matter, and then leaves no such file.
    """
    sources = [_source(each) for each in ([inputs] if isinstance(inputs, Given) else inputs)]
    given = None if labels is None else _source(labels)
    request = Request(_reading(reading, keys), given, None if model_shape is None else tuple(model_shape))
    try:
        with faults_at(INPUTS), request.open_files:
            return _read(sources, request, into)
    except BaseException:
        if into and into.is_file():
            into.unlink(missing_ok=True)
        raise


def as_dataset(
    images: np.ndarray, labels: np.ndarray, model_shape: tuple[int, ...] | None = None, **keys: object
) -> Dataset:
    """Arrays in memory, read as they would be from a file, except that labels are taken to count from 0."""
    request = Request(_reading(Reading(numbering="from_0"), keys), None, model_shape)
    with faults_at(INPUTS), request.open_files:
        return assembled(
            [arrays.examples_of(held(np.asarray(images)), np.asarray(labels), request)], request, None
        )


def _source(given: Given) -> Source:
    return Source(given if isinstance(given, bytes) else Path(given))


def _reading(reading: Reading | None, keys: dict[str, object]) -> Reading:
    given = {key: value for key, value in keys.items() if value is not None}
    try:
        return Reading.model_validate((reading.reading.model_dump() if reading else {}) | given)
    except ValidationError as error:
        mistake = first_mistake(error)
        raise InputError(mistake.message, f"data.{mistake.place}") from None


def _read(sources: list[Source], request: Request, into: Path | None) -> Dataset:
    sources = [unwrapped(source, request, into.parent if into else None) for source in sources]
    readers = [_reader(source, request) for source in sources]
    if readers == [None]:
        return _texts(sources[0], request)
    if not readers or None in readers:
        raise InputError(ONE_KIND)
    files = [reader.read(source, request) for reader, source in zip(readers, sources, strict=True) if reader]
    if len(files) == 1 and isinstance(files[0], Dataset):
        return _finished(files[0], request)
    images = [each for each in files if isinstance(each, Examples)]
    if len(images) < len(files):
        raise InputError(ONE_KIND)
    if request.reading.text_column:
        raise InputError("Only a table of texts has this column. Remove this key.", "data.text_column")
    return assembled(images, request, into)


def _reader(source: Source, request: Request) -> Reader | None:
    if not (source.head or source.is_folder):
        raise InputError("The file is empty.")
    refuse_known_formats(source)
    reader = next((reader for reader in READERS if reader.recognises(source)), None)
    return None if reader in (pixel_rows, pixel_cells) and request.reading.text_column else reader


def _texts(source: Source, request: Request) -> Dataset:
    if not (source.is_text or source.head.startswith((b"PK", b"\xd0\xcf\x11\xe0"))):
        raise InputError(UNKNOWN)
    columns = request.reading.text_column, request.reading.label_column
    return _finished(read_texts(source.whole(), *columns), request)


def _finished(texts: Dataset, request: Request) -> Dataset:
    if request.labels:
        raise InputError("A table of texts carries its own labels. Leave out the labels file.", LABELS)
    if texts.columns:
        request.settle(text_column=texts.columns[0], label_column=texts.columns[1])
    labels = numbered(Labels(texts.labels, texts.class_names), request)
    notes = (*texts.notes, *request.notes)
    return replace(
        texts, labels=labels.indexes, class_names=labels.names, notes=notes, reading=request.reading
    )
