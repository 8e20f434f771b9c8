"""A table with a row of pixels for each image. It can be very large, so it is read as a stream."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

import numpy as np

from solver.datasets.layout import Layout, layout_of
from solver.datasets.pixel_columns import FEWEST_PIXELS, Columns, columns_of, is_header
from solver.datasets.readers import Chunk, Examples, Request, chunk_length
from solver.datasets.sources import Source
from solver.datasets.texts import TEXT_HEADINGS
from solver.errors import InputError
from solver.tables import Grid, Record, is_workbook, looks_numeric, numbers_in, open_grid, refuse_rows

SAMPLE_ROWS = 5
CELL_COST = 8
"""A cell is a Python string, which takes about this many times the memory of a value in an array."""


def recognises(source: Source) -> bool:
    if source.is_folder or re.match(rb'\W*\{\s*"', source.head):
        return False
    if not (source.is_text or is_workbook(source.given)):
        return False
    source.require_modest()
    with suppress(InputError), _grid(source) as grid:  # the reader of texts will say what is wrong
        has_texts = grid.header and set(grid.header.keys) & set(TEXT_HEADINGS[0])
        return not has_texts and any(map(_is_mostly_numbers, islice(grid.records, 2)))
    return False


def read(source: Source, request: Request) -> Examples:
    with _grid(source) as grid:
        sample = list(islice(grid.records, SAMPLE_ROWS))
    columns = columns_of(grid.header.keys if grid.header else [], sample, _records(source), request)
    layout = layout_of((len(columns.pixels),), request)
    return Examples(_chunks(source, columns, layout, grid.decimal_comma))


@contextmanager
def _grid(source: Source) -> Iterator[Grid]:
    with source.open() as file, open_grid(file, is_header) as grid:
        yield grid


def _records(source: Source) -> Iterator[Record]:
    with _grid(source) as grid:
        yield from grid.records


def _is_mostly_numbers(record: Record) -> bool:
    numbers = sum(map(looks_numeric, record.cells))
    return numbers >= FEWEST_PIXELS and numbers > 2 * (len(record.cells) - numbers)


def _chunks(source: Source, columns: Columns, layout: Layout, decimal_comma: bool) -> Iterator[Chunk]:
    with _grid(source) as grid:
        while batch := list(islice(grid.records, max(1, chunk_length(layout.shape) // CELL_COST))):
            values = _quickly(batch, columns, decimal_comma)
            pixels = layout.arranged(_carefully(batch, columns, decimal_comma) if values is None else values)
            yield Chunk(pixels, None if columns.label is None else _labels(batch, columns.label))


def _quickly(batch: list[Record], columns: Columns, decimal_comma: bool) -> np.ndarray | None:
    """NumPy's own parser is the faster by far, and takes nothing that `numbers_in` would read otherwise."""
    lines = ["|".join(columns.pixels_of(record.cells)) for record in batch]
    if decimal_comma:
        if any("." in line for line in lines):
            return None
        lines = [line.replace(",", ".") for line in lines]
    with suppress(ValueError):
        values = np.loadtxt(lines, delimiter="|", comments=None, ndmin=2)
        if values.shape == (len(batch), len(columns.pixels)) and np.isfinite(values).all():
            return values
    return None


def _carefully(batch: list[Record], columns: Columns, decimal_comma: bool) -> np.ndarray:
    rows, faults = [], []
    for record in batch:
        try:
            rows.append(numbers_in(columns.pixels_of(record.cells), decimal_comma))
            faults += [] if np.isfinite(rows[-1]).all() else [(record.line, "has NaN or infinity")]
        except ValueError as error:
            faults.append((record.line, str(error)))
    refuse_rows(faults, "Correct or remove each such row.")
    return np.array(rows)


def _labels(batch: list[Record], at: int) -> np.ndarray:
    missing = [(record.line, "has no label") for record in batch if not record.cells[at].strip()]
    refuse_rows(missing, "Correct or remove each such row.")
    return np.array([record.cells[at] for record in batch], object)
