"""Parquet as Hugging Face writes it: a column of pictures, arrays or texts, and one of labels."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from solver.archives import is_zip, open_archive
from solver.datasets.arrays import chunks_of_rows
from solver.datasets.dataset import LABELS, Dataset
from solver.datasets.gallery import Shot, chunks_of
from solver.datasets.readers import Chunk, Examples, Request
from solver.datasets.shards import MAGIC, Shard, is_shard, require_room, shards_of
from solver.datasets.sources import Source
from solver.datasets.texts import LABEL_HEADINGS, TEXT_HEADINGS, read_texts
from solver.errors import Ambiguous, InputError
from solver.limits import limits_in_force
from solver.tables import key_of

IMAGE_HEADINGS = (("image", "img", "images", "picture", "pixels", "pixel_values", "x"),)
UNLABELLED = -1
LONGEST_LABEL = 500


class Kind(Enum):
    PICTURE = auto()
    ARRAY = auto()
    TEXT = auto()
    NUMBER = auto()


PLAIN_KINDS = {"binary": Kind.PICTURE, "string": Kind.TEXT}


@dataclass(frozen=True)
class _Columns:
    inputs: str
    labels: str | None
    """None where a labels file gives them."""
    class_names: tuple[str, ...] | None

    @property
    def both(self) -> list[str]:
        return [self.inputs, self.labels] if self.labels else [self.inputs]


def recognises(source: Source) -> bool:
    if not (source.is_folder or is_zip(source.head)):
        return source.head.startswith(MAGIC)
    with open_archive(source.given) as archive:
        return any(map(is_shard, archive.names))


def read(source: Source, request: Request) -> Examples | Dataset:
    shards = shards_of(source, request)
    kinds = _kinds(shards[0])
    columns = _columns(shards, kinds, request)
    require_room(shards, columns.both)
    if kinds[columns.inputs] is Kind.TEXT:
        return _texts(shards, columns)
    if kinds[columns.inputs] is Kind.ARRAY:
        return Examples(chunks_of_rows(_arrays(shards, columns), request), columns.class_names)
    return Examples(chunks_of(lambda: _shots(shards, columns), request), columns.class_names, is_scaled=True)


def _kinds(shard: Shard) -> dict[str, Kind]:
    schema = shard.schema()
    if len(set(schema.names)) < len(schema.names):
        raise InputError(f"{shard.name} has two columns of one name. Rename one.")
    return {field.name: kind for field in schema if (kind := _kind(field.type))}


def _kind(held: Any) -> Kind | None:
    from pyarrow import types

    held = getattr(held, "storage_type", held)
    if types.is_struct(held):
        return Kind.PICTURE if "bytes" in held.names and _kind(held["bytes"].type) is Kind.PICTURE else None
    if types.is_dictionary(held):
        return _kind(held.value_type)
    if types.is_list(held) or types.is_large_list(held) or types.is_fixed_size_list(held):
        return Kind.ARRAY if _kind(held.value_type) in (Kind.ARRAY, Kind.NUMBER) else None
    if types.is_integer(held) or types.is_floating(held) or types.is_boolean(held):
        return Kind.NUMBER
    return PLAIN_KINDS.get(str(held).removeprefix("large_").removesuffix("_view"))


def _columns(shards: list[Shard], kinds: dict[str, Kind], request: Request) -> _Columns:
    inputs = _input_column(kinds, request)
    if request.labels and kinds[inputs] is Kind.TEXT:
        raise InputError("A table of texts carries its own labels. Leave out the labels file.", LABELS)
    labels = None if request.labels else _label_column(shards[0], kinds, inputs, request)
    columns = _Columns(inputs, labels, _class_names(shards[0], labels))
    for shard in shards[1:]:
        is_alike = all(_kinds(shard).get(column) is kinds[column] for column in columns.both)
        if not is_alike or _class_names(shard, labels) != columns.class_names:
            raise InputError(f"{shard.name} has other columns or classes than {shards[0].name}. Remove one.")
    request.note(
        f'The examples are from the column "{inputs}"'
        + (f', and the labels from "{labels}".' if labels else ".")
    )
    return columns


def _input_column(kinds: dict[str, Kind], request: Request) -> str:
    """An array beside texts is more likely their tokens or embeddings, unless it is named as an image."""
    reading = request.reading
    pictures, arrays, texts = (
        [c for c in kinds if kinds[c] is kind] for kind in (Kind.PICTURE, Kind.ARRAY, Kind.TEXT)
    )
    has_images = pictures or reading.image_column or _usual(arrays, IMAGE_HEADINGS)
    if reading.text_column or (not has_images and (not arrays or _usual(texts, TEXT_HEADINGS))):
        return _one(texts, reading.text_column, TEXT_HEADINGS, "data.text_column", "texts or pictures")
    images = pictures + arrays if reading.image_column else pictures or arrays
    return _one(images, reading.image_column, IMAGE_HEADINGS, "data.image_column", "images")


def _label_column(shard: Shard, kinds: dict[str, Kind], inputs: str, request: Request) -> str:
    others = [column for column in kinds if column != inputs and kinds[column] is not Kind.PICTURE]
    named = request.reading.label_column
    if not named and not _usual(others, LABEL_HEADINGS):
        others = [column for column in others if _class_names(shard, column)] or others
        if len(others) == 1 and not _class_names(shard, others[0]):
            raise Ambiguous(
                f'Does the column "{others[0]}" hold the labels?', "data.label_column", {others[0]: "Yes"}
            )
    return _one(others, named, LABEL_HEADINGS, "data.label_column", "labels")


def _usual(columns: list[str], tiers: tuple[tuple[str, ...], ...]) -> list[str]:
    return next(
        filter(None, ([column for column in columns if key_of(column) in tier] for tier in tiers)), []
    )


def _one(
    columns: list[str], named: str | None, tiers: tuple[tuple[str, ...], ...], place: str, holds: str
) -> str:
    if not columns:
        raise InputError(f"The Parquet data has no column of {holds}. Save it with one.")
    found = _usual(columns, ((key_of(named),),)) if named else _usual(columns, tiers) or columns
    if len(found) != 1:
        raise Ambiguous(f"Which column holds the {holds}?", place, {column: column for column in columns})
    return found[0]


def _class_names(shard: Shard, column: str | None) -> tuple[str, ...] | None:
    names = shard.features().get(column or "", {}).get("names")
    return tuple(map(str, names)) if names and isinstance(names, list) else None


def _batches(shards: list[Shard], columns: _Columns) -> Iterator[tuple[Any, list[Any], list[str]]]:
    """Each batch's inputs, labels, and names for its rows."""
    for shard in shards:
        done = 0
        for batch in shard.batches(columns.both):
            rows = [f"{shard.name}, row {done + at + 1:,}" for at in range(len(batch))]
            labels = batch[columns.labels].to_pylist() if columns.labels else [None] * len(batch)
            if columns.labels:
                labels = [_label(*each, columns.class_names) for each in zip(labels, rows, strict=True)]
            yield getattr(inputs := batch[columns.inputs], "storage", inputs), labels, rows
            done += len(batch)


def _label(label: Any, row: str, names: tuple[str, ...] | None) -> Any:
    if isinstance(label, list):
        if len(label) < 2 or label.count(1) != 1 or label.count(0) != len(label) - 1:
            raise InputError(f"{row}, has a list of labels that is not one-hot. Give each example one class.")
        label = label.index(1)
    if label is None or label == UNLABELLED:
        facts = f"{row}, has no label{' (it is -1)' * (label is not None)}"
        raise InputError(f"{facts}, as in splits whose labels are kept secret. Use a labelled split.")
    if names and label not in range(len(names)):
        raise InputError(
            f"{row}, has the label {label!s:.40}, but only {len(names)} classes are named. Correct it."
        )
    if len(str(label)) > LONGEST_LABEL:
        raise InputError(f"{row}, has a label that is too long for a class's name. Check data.label_column.")
    return label


def _shots(shards: list[Shard], columns: _Columns) -> Iterator[Shot]:
    for pictures, labels, rows in _batches(shards, columns):
        for picture, label, row in zip(pictures, labels, rows, strict=True):
            content = value["bytes"] if isinstance(value := picture.as_py(), dict) else value
            if not content:
                fix = "Save it with the pictures embedded, as push_to_hub does."
                raise InputError(f"{row}, holds no picture, and a path in it is never followed. {fix}")
            yield Shot(row, content, label)


def _arrays(shards: list[Shard], columns: _Columns) -> Iterator[Chunk]:
    first = None
    for lists, labels, rows in _batches(shards, columns):
        values = _rectangular(lists, rows[0])
        if values.shape[1:] != (first := first or values.shape[1:]) or not values.size:
            raise _unlike(rows[0])
        yield Chunk(values, np.array(labels) if columns.labels else None)


def _unlike(row: str) -> InputError:
    return InputError(
        f"{row}, or a later one: the arrays differ in shape or lack values. Save them in one shape."
    )


def _rectangular(lists: Any, row: str) -> np.ndarray:
    shape = [len(lists)]
    while hasattr(lists, "value_lengths") and not lists.null_count:
        if len(lengths := lists.value_lengths().unique()) != 1:
            break
        shape.append(lengths[0].as_py())
        lists = lists.flatten()
    if hasattr(lists, "value_lengths") or lists.null_count:
        raise _unlike(row)
    return np.asarray(lists.to_numpy(zero_copy_only=False)).reshape(shape)


def _require_modest_texts(shards: list[Shard], column: str) -> None:
    """The footer counts a repeated text once, so they are measured before any is kept."""
    from pyarrow import compute

    limits, size = limits_in_force(), 0
    for batch in (batch for shard in shards for batch in shard.batches([column])):
        texts = batch[column].cast("large_string")
        size += texts.nbytes
        limits.require("tensor_bytes", size, "The size of the texts so far, in bytes,")
        if (compute.max(compute.binary_length(texts)).as_py() or 0) > limits.text_length:
            limits.require(
                "text_length", compute.max(compute.utf8_length(texts)).as_py(), "The length of a text"
            )


def _texts(shards: list[Shard], columns: _Columns) -> Dataset:
    """As JSON Lines, whose lines are the rows, for the reader that every table of texts goes through."""
    _require_modest_texts(shards, columns.inputs)
    lines = b"\n".join(
        json.dumps({"text": text, "label": label}, ensure_ascii=False).encode()
        for texts, labels, _ in _batches(shards, columns)
        for text, label in zip(texts.to_pylist(), labels, strict=True)
    )
    dataset = replace(read_texts(lines), columns=(columns.inputs, columns.labels or ""))
    return (
        replace(dataset, class_names=columns.class_names, is_numbered=True)
        if columns.class_names
        else dataset
    )
