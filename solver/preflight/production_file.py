"""Reading what the deployed service answered: scores or classes, in NPY, NPZ or CSV."""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from solver.datasets.npz import is_numpy, read_numpy
from solver.errors import InputError

PLACE = "data.production_outputs"
REJECTED = -1
# pandas leaves the heading of its index empty.
CASE_NAMES = ("case", "cases", "index", "indexes", "indices", "")
SCORE_NAMES = ("scores", "logits", "probabilities", "outputs")
ANSWER_NAMES = ("prediction", "predictions", "predicted", "class", "classes", "answer")
LABEL_NAMES = ("label", "labels")

Columns = dict[str, np.ndarray]


@dataclass(frozen=True)
class Production:
    cases: np.ndarray
    """[N], ascending."""
    answers: np.ndarray
    """[N]: a class, or REJECTED."""
    scores: np.ndarray | None
    marks_rejections: bool

    def of(self, cases: Sequence[int]) -> "Production":
        return self.at(np.searchsorted(self.cases, cases))

    def at(self, rows: np.ndarray) -> "Production":
        scores = None if self.scores is None else self.scores[rows]
        return replace(self, cases=self.cases[rows], answers=self.answers[rows], scores=scores)


def read_production(content: bytes, examples: int, classes: int, names: Sequence[str] | None) -> Production:
    try:
        cases, answers, scores = _parts(content, names or ())
        if scores is not None:
            _require_scores(scores, classes)
            answers = scores.argmax(axis=1) if answers is None else answers
        assert answers is not None, "a file with neither scores nor answers has been refused"
        answers = _whole_numbers(answers, REJECTED, classes, "predicted class")
        cases = _cases(cases, answers, scores, examples)
    except InputError as error:
        raise InputError(error.message, PLACE) from None
    return Production(cases, answers, scores, bool((answers == REJECTED).any())).at(np.argsort(cases))


def _parts(content: bytes, names: Sequence[str]) -> tuple[np.ndarray | None, ...]:
    """The cases, the answers and the scores."""
    columns = _arrays(content) if is_numpy(content) else _table(content, names)
    cases, answers, scores = (_take(columns, known) for known in (CASE_NAMES, ANSWER_NAMES, SCORE_NAMES))
    labels = _take(columns, LABEL_NAMES)
    if answers is not None or scores is not None:
        return cases, answers, scores
    if labels is None and not columns:
        raise InputError("The file holds neither scores nor predicted classes.")
    values = _side_by_side(list(columns.values()) or [labels])
    return (cases, values[:, 0], None) if values.shape[1] == 1 else (cases, None, values)


def _take(columns: Columns, names: Sequence[str]) -> np.ndarray | None:
    found = [columns.pop(name) for name in names if name in columns]
    return found[0] if found else None


def _side_by_side(arrays: list) -> np.ndarray:
    if len(arrays) > 1 and any(array.shape != (len(arrays[0]),) for array in arrays):
        raise InputError('The file holds several arrays. Name the right one "scores" or "predictions".')
    return np.column_stack(arrays)


def _arrays(content: bytes) -> Columns:
    arrays = {name.lower() or "values": array for name, array in read_numpy(content).items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biuf" or array.ndim not in (1, 2) or not array.size:
            raise InputError(f'The array "{name}" must hold numbers, with one row for each example.')
    return {name: array.astype(np.float64) for name, array in arrays.items()}


def _table(content: bytes, names: Sequence[str]) -> Columns:
    rows, words = _rows(content), {"rejected": REJECTED} | {name: at for at, name in enumerate(names)}
    has_headings = any(_number(cell, words) is None for cell in rows[0])
    headings = [cell.lower() for cell in rows[0]] if has_headings else list(map(str, range(len(rows[0]))))
    if len(rows) == has_headings or len(set(headings)) < len(headings):
        raise InputError("The table needs a row for each example, and no heading twice.")
    values = [
        _numbers(row, line, len(headings), words) for line, row in enumerate(rows, 1) if line > has_headings
    ]
    return dict(zip(headings, np.array(values).T, strict=True))


def _rows(content: bytes) -> list[list[str]]:
    try:
        rows = [row for row in csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")) if row]
    except (UnicodeDecodeError, csv.Error):
        raise InputError("The file is not NPY, NPZ or CSV in UTF-8. Save it as one of those.") from None
    if not rows:
        raise InputError("The file is empty.")
    return [[cell.strip() for cell in row] for row in rows]


def _numbers(row: list[str], line: int, width: int, words: dict[str, int]) -> list[float | None]:
    numbers = [_number(cell, words) for cell in row]
    if len(row) != width:
        raise InputError(f"Row {line} has {len(row)} cells, but the first row has {width}.")
    if None in numbers:
        cell = row[numbers.index(None)][:40]
        raise InputError(f'Row {line} holds "{cell}", which is not a number, a class name or "rejected".')
    return numbers


def _number(cell: str, words: dict[str, int]) -> float | None:
    try:
        return float(cell)
    except ValueError:
        return words.get(cell)


def _require_scores(scores: np.ndarray, classes: int) -> None:
    if scores.shape[1:] != (classes,):
        raise InputError(
            f"Each row has {scores[0].size} scores, but the model has {classes} classes. Give one score for "
            'each class, or the predicted class alone, and name any column of indexes "case".'
        )
    if not np.isfinite(scores).all():
        raise InputError("Some scores are NaN or infinite. Leave those examples out.")


def _whole_numbers(values: np.ndarray, least: int, stop: int, meaning: str) -> np.ndarray:
    if values.size != len(values):
        raise InputError(f"There must be one {meaning} in each row.")
    values = values.ravel()
    if (stray := (values != np.rint(values)) | (values < least) | (values >= stop)).any():
        raise InputError(
            f"A {meaning} must be a whole number from 0 to {stop - 1}, not {values[stray][0]:g}."
        )
    return values.astype(np.int64)


def _cases(
    given: np.ndarray | None, answers: np.ndarray, scores: np.ndarray | None, examples: int
) -> np.ndarray:
    if given is None and len(answers) != examples:
        raise InputError(
            f"There are {len(answers):,} rows for the data's {examples:,} examples. Give a row for each, or "
            'add their indexes under the name "case".'
        )
    cases = np.arange(examples) if given is None else _whole_numbers(given, 0, examples, "case")
    if len(cases) != len(answers) or (scores is not None and len(scores) != len(cases)):
        raise InputError("The file's arrays have different lengths. Give each a row for every case.")
    if len(np.unique(cases)) < len(cases):
        raise InputError("A case appears twice. Keep one row for each.")
    return cases
