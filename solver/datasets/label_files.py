"""A file of labels for images that are matched with them by position: an array, a plain list or a table."""

import json
from contextlib import suppress

import numpy as np

from solver.datasets.containers import arrays_in, holds_arrays
from solver.datasets.dataset import LABELS
from solver.datasets.naming import label_array, split_of
from solver.datasets.readers import Request, faults_at
from solver.datasets.refusals import refuse_known_formats
from solver.datasets.sources import Source
from solver.datasets.texts import LABEL_HEADINGS
from solver.errors import Ambiguous, InputError
from solver.tables import IsHeader, Record, key_of, numbers_in, open_grid, refuse_rows, truth_in, whole_in

HEADINGS = (
    LABEL_HEADINGS[0],
    ("class_id", "classid", "label_id", "true_label", "ground_truth", "y_true", "y_test", "digit"),
    (*LABEL_HEADINGS[1], "class_name", "targets"),
)
ID_HEADINGS = ("", "id", "index", "idx", "image_id", "imageid", "unnamed_0", "row", "sample")
COLUMN = "data.label_column"


def given_labels(source: Source, count: int, request: Request) -> np.ndarray:
    """As the file has them. `count` is the number of images, which tells a header from a first label."""
    with faults_at(LABELS):
        if holds_arrays(source):
            return _from_arrays(source, request)
        refuse_known_formats(source)
        content = source.whole()
        listed = _from_json(content)
        return _from_table(content, count, request) if listed is None else listed


def label_keys(keys: list[str], asked: str | None) -> list[str]:
    """Those of a header's keys that may head the labels. Only the most usual kind that is there counts."""
    tiers = HEADINGS if asked is None else ((key_of(asked),),)
    return next((found for tier in tiers if (found := [key for key in keys if key in tier])), [])


def which_column(keys: list[str]) -> InputError:
    facts = f"Cannot tell which column holds the labels: {', '.join(keys[:20])}."
    choices = {key: f'The column "{key}"' for key in keys[:20]}
    return Ambiguous(f"{facts} Name it with {COLUMN}.", COLUMN, choices)


def _from_arrays(source: Source, request: Request) -> np.ndarray:
    arrays = arrays_in(source, request)
    split = request.split or split_of(request.reading.split or "")
    name = next(iter(arrays)) if len(arrays) == 1 else label_array(arrays, split, request)
    if name:
        request.note(f'The labels are the array "{name}" of the labels file.')
    return arrays[name].whole()


def _from_json(content: bytes) -> np.ndarray | None:
    with suppress(ValueError, RecursionError):
        values = json.loads(content)
        if isinstance(values, list) and all(isinstance(each, str | int | float) for each in values):
            return np.array(values, object)
    return None


def _from_table(content: bytes, count: int, request: Request) -> np.ndarray:
    asked = request.reading.label_column
    header, rows = _rows(content, lambda keys: bool(label_keys(keys, asked)))
    if header and header.width == 1 and len(rows) != count and _may_be_a_class(header):
        header, rows = _rows(content, lambda keys: False)
    if not rows:
        raise InputError("The table has a header but no rows.")
    if header is None and len(rows) == count + 1 and rows[0].cells == ["0"]:
        raise InputError(
            f"There are {len(rows):,} labels for {count:,} images. If the 0 on line {rows[0].line} is the "
            'heading that pandas gives a nameless column, change it to "label".'
        )
    if header is None:
        return _unheaded(rows, count)
    found = label_keys(header.keys, asked)
    plain = [key for key in header.keys if key not in ID_HEADINGS]
    if not (found or asked) and len(plain) > 1 and (hot := _hot_names(header, rows)) is not None:
        request.note("The labels are one-hot, and the headings name the classes.")
        return hot[_order(header, rows, "", request)]
    if len(found or plain) != 1 or (asked and not found):
        raise which_column(found or plain or header.keys)
    key = (found or plain)[0]
    request.note(f'The labels are the column "{key}" of the labels file.')
    return _column(rows, header.keys.index(key))[_order(header, rows, key, request)]


def _rows(content: bytes, is_header: IsHeader) -> tuple[Record | None, list[Record]]:
    with open_grid(content, is_header) as grid:
        return grid.header, list(grid.records)


def _may_be_a_class(header: Record) -> bool:
    """Such as the letter y, or "target" among the names of a plain list."""
    return header.line > 1 or header.keys[0] == "y"


def _column(rows: list[Record], at: int) -> np.ndarray:
    refuse_rows(
        [(row.line, "has no label") for row in rows if not row.cells[at].strip()], "Give each image one."
    )
    return np.array([row.cells[at] for row in rows], object)


def _unheaded(rows: list[Record], count: int) -> np.ndarray:
    """One to a line, all on one line, each after its row's number, or one-hot."""
    if len(rows) == 1 and count > 1:
        return np.array(rows[0].cells, object)
    firsts = [whole_in(row.cells[0]) for row in rows]
    is_counted = len(rows) > 2 and any(firsts == list(range(start, start + len(rows))) for start in (0, 1))
    start = int(is_counted and len(rows[0].cells) > 1)
    if len(rows[0].cells) == start + 1:
        return _column(rows, start)
    has_decimal_commas = set(firsts) != {1} and all(row.cells[1:] in (["0"], ["00"]) for row in rows)
    if has_decimal_commas:
        return _column(rows, 0)
    with suppress(ValueError):
        return np.array([numbers_in(row.cells[start:]) for row in rows])
    raise InputError('The table has several columns and no header. Head the column of labels "label".')


def _hot_names(header: Record, rows: list[Record]) -> np.ndarray | None:
    columns = [at for at, key in enumerate(header.keys) if key not in ID_HEADINGS]
    marks = [[truth_in(row.cells[at]) for at in columns] for row in rows]
    if any(None in row or row.count(True) != 1 for row in marks):
        return None
    return np.array([header.cells[columns[row.index(True)]] for row in marks], object)


def _order(header: Record, rows: list[Record], label_key: str, request: Request) -> np.ndarray:
    """A table that was sorted or shuffled may or may not have taken its images along."""
    as_given = np.arange(len(rows))
    for at in (
        at for at, key in enumerate(header.keys) if key in ID_HEADINGS and (not key or key != label_key)
    ):
        ids = [number for row in rows if (number := whole_in(row.cells[at])) is not None]
        if len(set(ids)) < len(rows) or np.array_equal(by_id := np.argsort(ids), as_given):
            continue
        if not request.reading.label_order:
            raise Ambiguous(
                f"The numbers in column {at + 1} of the labels file are not in order. Set data.label_order.",
                "data.label_order",
                {
                    "ids": "The images are in the order of that column",
                    "rows": "They are in the order of the rows",
                },
            )
        return by_id if request.reading.label_order == "ids" else as_given
    return as_given
