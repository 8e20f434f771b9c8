"""A table with all the pixels of each image in one cell, separated by spaces. It is read as a stream."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import numpy as np

from solver.datasets.label_files import ID_HEADINGS, label_keys, which_column
from solver.datasets.layout import Layout, layout_of
from solver.datasets.pixel_columns import FEWEST_PIXELS
from solver.datasets.readers import Chunk, Examples, Request, chunk_length
from solver.datasets.sources import Source
from solver.datasets.splits import chosen_split
from solver.datasets.texts import TEXT_HEADINGS
from solver.errors import InputError
from solver.tables import Grid, Record, looks_numeric, numbers_in, open_grid, refuse_rows

PIXEL_HEADINGS = ("pixels", "image")
SPLIT_HEADINGS = ("usage", "split", "subset", "set", "partition")
MOST_SPLITS = 20


def recognises(source: Source) -> bool:
    if source.is_folder or not source.is_text or re.match(rb'\W*\{\s*"', source.head):
        return False
    with suppress(InputError), _grid(source) as grid:  # the reader of texts will say what is wrong
        if grid.header and not any(key in tier for key in grid.header.keys for tier in TEXT_HEADINGS):
            return any(sum(map(_holds_pixels, record.cells)) == 1 for record in islice(grid.records, 1))
    return False


def read(source: Source, request: Request) -> Examples:
    with _grid(source) as grid:
        assert grid.header, "it was recognised"
        keys, first = grid.header.keys, next(grid.records)
    pixels = list(map(_holds_pixels, first.cells)).index(True)
    request.note(f'The pixels are in the column "{keys[pixels]}".')
    label = None if request.labels else _label_column(keys, pixels, request)
    count = len(first.cells[pixels].split())
    layout = layout_of((count,), request)
    return Examples(_chunks(_of_one_split(source, keys, request), pixels, label, count, layout))


@contextmanager
def _grid(source: Source) -> Iterator[Grid]:
    with (
        source.open() as file,
        open_grid(file, lambda keys: not set(keys).isdisjoint(PIXEL_HEADINGS)) as grid,
    ):
        yield grid


def _records(source: Source) -> Iterator[Record]:
    with _grid(source) as grid:
        yield from grid.records


def _holds_pixels(cell: str) -> bool:
    words = cell.split()
    return len(words) >= FEWEST_PIXELS and all(map(looks_numeric, words))


def _label_column(keys: list[str], pixels: int, request: Request) -> int | None:
    others = [key for key in keys if key not in (keys[pixels], *ID_HEADINGS, *SPLIT_HEADINGS)]
    asked = request.reading.label_column
    named = label_keys(others, asked)
    found = named or others
    if len(found) > 1 or (found and asked and not named):
        raise which_column(found)
    if not found:
        return None
    request.note(f'The labels are in the column "{found[0]}".')
    return keys.index(found[0])


def _of_one_split(source: Source, keys: list[str], request: Request) -> Iterable[Record]:
    """Such tables often hold the training data too, on which any figure would flatter the model."""
    at = next((at for at, key in enumerate(keys) if key in SPLIT_HEADINGS), None)
    parts = set() if at is None else {record.cells[at].strip() for record in _records(source)}
    if len(parts) > MOST_SPLITS:
        raise InputError(f"The column of splits has {len(parts):,} different values. Remove or rename it.")
    if at is None or (len(parts) == 1 and not request.reading.split):
        return _records(source)
    split = chosen_split(parts, request)
    return (record for record in _records(source) if record.cells[at].strip() == split)


def _chunks(
    records: Iterable[Record], pixels: int, label: int | None, count: int, layout: Layout
) -> Iterator[Chunk]:
    remaining = iter(records)
    while batch := list(islice(remaining, chunk_length(layout.shape))):
        rows, faults = [], []
        for record in batch:
            try:
                rows.append(_row(record, pixels, label, count))
            except ValueError as error:
                faults.append((record.line, str(error)))
        refuse_rows(faults, "Correct or remove each such row.")
        labels = None if label is None else np.array([record.cells[label] for record in batch], object)
        yield Chunk(layout.arranged(np.array(rows)), labels)


def _row(record: Record, pixels: int, label: int | None, count: int) -> np.ndarray:
    """Raises ValueError, with what the row has."""
    values = np.asarray(numbers_in(record.cells[pixels].split(), False))
    if len(values) != count:
        raise ValueError(f"has {len(values):,} pixels, where the first row has {count:,}")
    if not np.isfinite(values).all():
        raise ValueError("has NaN or infinity")
    if label is not None and not record.cells[label].strip():
        raise ValueError("has no label")
    return values
