"""Images in an array: IDX, NPY, NPZ, MAT and HDF5."""

import math
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from solver.datasets.containers import arrays_in, holds_arrays, is_matlab, is_scipys
from solver.datasets.label_files import given_labels
from solver.datasets.labels import as_strings
from solver.datasets.layout import layout_of
from solver.datasets.naming import Arrays, image_array, label_array, names_array, split_of
from solver.datasets.readers import Chunk, Examples, Request, chunk_length, require_room
from solver.datasets.sources import Source
from solver.datasets.stored import NUMBERS, Stored
from solver.errors import Ambiguous, InputError
from solver.limits import limits_in_force
from solver.names import some_of


def recognises(source: Source) -> bool:
    return holds_arrays(source)


def read(source: Source, request: Request) -> Examples:
    others = arrays_in(source, request)
    name = image_array(others, request)
    images = others.pop(name)
    _require_images(images)
    if name:
        request.note(f'The images are the array "{name}".')
    request.split = split_of(name) or request.split
    labels = _own_labels(others, request) if others and not request.labels else None
    names = _class_names(others) if labels is not None and labels.dtype.kind in NUMBERS else None
    if others:
        request.note(f"These arrays were not used: {some_of(list(others))}.")
    examples = examples_of(images, labels, request, is_matlab(source), is_scipys(source))
    return replace(examples, class_names=names)


def examples_of(
    images: Stored, labels: np.ndarray | None, request: Request, matlab: bool = False, by_scipy: bool = False
) -> Examples:
    _require_images(images)
    axis = _example_axis(images.shape, labels, request, matlab)
    count, axes = images.shape[axis], images.shape[1:] if axis == 0 else images.shape[:-1]
    is_numpys = by_scipy and axis == 0
    if is_numpys and len(axes) == 1 and not request.reading.pixel_order:
        request.note("SciPy wrote this file, so each image is read row by row. If not, set data.pixel_order.")
    layout = layout_of(axes, request, matlab and not is_numpys)
    require_room(count, layout.shape, images.dtype.itemsize)
    limits_in_force().require("tensor_bytes", images.size_in_bytes // count, "The size in bytes of one image")
    chunks = (Chunk(layout.arranged(part)) for part in images.parts(axis, chunk_length(axes)))
    return Examples(chunks, may_count_from_one=matlab and not request.labels, count=count, labels=labels)


def chunks_of_rows(batches: Iterable[Chunk], request: Request) -> Iterator[Chunk]:
    """For formats whose examples are flat, or have their channels first, last or absent."""
    for batch in batches:
        yield Chunk(layout_of(batch.pixels.shape[1:], request).arranged(batch.pixels), batch.labels)


def _require_images(images: Stored) -> None:
    if images.dtype.hasobject:
        images.whole()  # an unreadable array says best what is wrong with it
    if images.dtype.kind not in NUMBERS:
        raise InputError(f"The images hold values of type {images.dtype}, not numbers.")
    if not math.prod(images.shape):
        raise InputError("The file holds no images.")
    limits_in_force().require(
        "unpacked_bytes", images.size_in_bytes, "The images' size in bytes, once unpacked,"
    )
    is_column = len(images.shape) == 2 and images.shape[1] == 1
    if is_column or not 2 <= len(images.shape) <= 4:
        hint = " This looks like the labels file." if len(images.shape) <= 2 else ""
        expected = "Expected images x height x width, with or without an axis for channels"
        raise InputError(f"{expected}, but the array's shape is {images.shape}.{hint}")


def _own_labels(others: Arrays, request: Request) -> np.ndarray:
    name = label_array(others, request.split, request)
    request.note(f'The labels are the array "{name}".')
    return others.pop(name).whole()


def _class_names(others: Arrays) -> tuple[str, ...] | None:
    """They are a courtesy, so names that cannot be read are only listed as unused."""
    if name := names_array(others):
        with suppress(InputError):
            names = tuple(as_strings(others[name].whole().ravel()))
            if all(names) and len(set(names)) == len(names) > 1:
                del others[name]
                return names
    return None


def _example_axis(shape: tuple[int, ...], labels: np.ndarray | None, request: Request, matlab: bool) -> int:
    end = request.reading.example_axis or (_end_with_labels(shape, labels, request) if matlab else "first")
    if end == "last":
        request.note("The array's last axis counts the images.")
    return 0 if end == "first" else -1


def _end_with_labels(shape: tuple[int, ...], labels: np.ndarray | None, request: Request) -> str:
    """MATLAB's users count examples along either end, so the number of labels decides."""
    ends = {"first": shape[0], "last": shape[-1]}
    fitting = [end for end, count in ends.items() if _has_labels(count, labels, request)]
    if len(fitting) == 2:
        raise Ambiguous(
            f"The array's shape is {shape}, so either end could count the images. Set data.example_axis.",
            "data.example_axis",
            {
                "last": "The last axis, as in SVHN and MATLAB's toolboxes",
                "first": "The first axis, as in NumPy",
            },
        )
    return fitting[0] if fitting else max(ends, key=lambda end: ends[end])


def _has_labels(count: int, labels: np.ndarray | None, request: Request) -> bool:
    if labels is None and request.labels:
        with suppress(InputError):  # it is raised again when the labels are read in earnest
            labels = given_labels(request.labels, count, replace(request, notes=[]))
    return labels is not None and count in labels.shape and (count > 1 or labels.size == 1)
