"""From files to a data set. A file's format is told from its content, never its name."""

import gzip
import json
import zlib
from pathlib import Path

import numpy as np

from solver.datasets.dataset import INPUTS, LABELS, Dataset, as_dataset
from solver.datasets.idx import is_idx, read_idx
from solver.datasets.npz import is_numpy, read_numpy
from solver.datasets.texts import read_texts
from solver.errors import InputError
from solver.files import read_file

Source = str | Path | bytes

UNKNOWN = "This is not an IDX, NPZ or NPY file, nor a table of texts in plain CSV, TSV or JSON Lines."
IMAGE_NAMES = ("images", "inputs", "x", "x_test", "test_images", "data", "arr_0")
LABEL_NAMES = ("labels", "targets", "y", "y_test", "test_labels", "label", "target", "arr_1")


def load_dataset(
    inputs: Source,
    labels: Source | None = None,
    *,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Dataset:
    """Read a table of labelled texts, or images with their labels from the same file or a second one."""
    content = _content(inputs, INPUTS)
    if not _is_table(content):
        if text_column or label_column:
            place = "data.text_column" if text_column else "data.label_column"
            raise InputError("Only a table of texts has columns. Remove this key.", place)
        return _images(_arrays(content, INPUTS), labels)
    texts = read_texts(content, text_column, label_column)
    if labels is not None:
        raise InputError("A table of texts carries its own labels. Leave out the labels file.", LABELS)
    return texts


def _images(arrays: dict[str, np.ndarray], labels: Source | None) -> Dataset:
    images = _pick(arrays, IMAGE_NAMES, INPUTS)
    if labels is not None:
        return as_dataset(images, _pick(_arrays(_content(labels, LABELS), LABELS), LABEL_NAMES, LABELS))
    if len(arrays) == 1:
        raise InputError("The images file carries no labels, so a labels file is needed too.", LABELS)
    return as_dataset(images, _pick(arrays, LABEL_NAMES, LABELS))


def _is_table(content: bytes) -> bool:
    start = content[:1000].decode(json.detect_encoding(content), errors="replace")
    return bool(content) and "\0" not in start and not is_idx(content)


def _content(source: Source, place: str) -> bytes:
    content = source if isinstance(source, bytes) else read_file(source, place)
    try:
        return _unzipped(content)
    except InputError as error:
        raise InputError(error.message, place) from None


def _arrays(content: bytes, place: str) -> dict[str, np.ndarray]:
    try:
        return _parse(content)
    except InputError as error:
        raise InputError(error.message, place) from None


def _unzipped(content: bytes) -> bytes:
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        return gzip.decompress(content)
    except (EOFError, OSError, zlib.error):
        raise InputError("The gzip file is damaged or cut short. Copy or download it again.") from None


def _parse(content: bytes) -> dict[str, np.ndarray]:
    if is_idx(content):
        return {"": read_idx(content)}
    if is_numpy(content):
        return read_numpy(content)
    raise InputError(UNKNOWN if content else "The file is empty.")


def _pick(arrays: dict[str, np.ndarray], usual: tuple[str, ...], place: str) -> np.ndarray:
    names = list(arrays) if len(arrays) == 1 else [name for name in arrays if name.lower() in usual]
    if len(names) != 1:
        held = ", ".join(arrays) or "no arrays"
        message = (
            f'Cannot tell which array holds the {usual[0]}: the file has {held}. Name just one "{usual[0]}".'
        )
        raise InputError(message, place)
    return arrays[names[0]]
