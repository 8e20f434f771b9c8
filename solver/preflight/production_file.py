"""Reading what the deployed service answered: scores or classes, in NPY, NPZ or a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from solver.datasets.npz import is_numpy, read_numpy
from solver.errors import InputError
from solver.models.binary import Lone
from solver.tables import (
    Grid,
    is_workbook,
    key_of,
    name_in,
    number_in,
    numbers_in,
    open_grid,
    refuse_rows,
    whole_in,
)

PLACE = "data.production_outputs"
REJECTED = -1
# pandas leaves the heading of its index empty.
CASE_NAMES = ("case", "cases", "index", "indexes", "indices", "case_index", "case_id", "unnamed_0", "")
SCORE_NAMES = ("scores", "logits", "probabilities", "outputs")
ANSWER_NAMES = (
    "prediction",
    "predictions",
    "predicted",
    "predicted_class",
    "predicted_label",
    "class",
    "classes",
    "answer",
)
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
        cases, answers, scores = _parts(content, classes, names or ())
        if classes == 2:
            answers, scores = _with_lone_score_paired(answers, scores)
        if scores is not None:
            _require_scores(scores, classes)
            answers = scores.argmax(axis=1) if answers is None else answers
        assert answers is not None, "a file with neither scores nor answers has been refused"
        answers = _whole_numbers(answers, REJECTED, classes, "predicted class")
        cases = _cases(cases, answers, scores, examples)
    except InputError as error:
        raise InputError(error.message, PLACE) from None
    return Production(cases, answers, scores, bool((answers == REJECTED).any())).at(np.argsort(cases))


def _parts(content: bytes, classes: int, names: Sequence[str]) -> tuple[np.ndarray | None, ...]:
    """The cases, the answers and the scores."""
    columns = (
        _arrays(content)
        if is_numpy(content) and not is_workbook(content)
        else _table(content, classes, names)
    )
    cases, answers, scores = (_take(columns, known) for known in (CASE_NAMES, ANSWER_NAMES, SCORE_NAMES))
    labels = _take(columns, LABEL_NAMES)
    if answers is not None or scores is not None:
        return cases, answers, scores
    if labels is None and not columns:
        raise InputError("The file holds neither scores nor predicted classes.")
    values = _side_by_side(list(columns.values()) or [labels])
    return (cases, values[:, 0], None) if values.shape[1] == 1 else (cases, None, values)


def _with_lone_score_paired(
    answers: np.ndarray | None, scores: np.ndarray | None
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """One column of fractions is class 1's probability if it stays within 0..1, and otherwise its logit."""
    if scores is None and answers is not None and (answers != np.rint(answers)).any():
        answers, scores = None, answers
    if scores is None or scores.size != len(scores):
        return answers, scores
    kind = Lone.PROBABILITY if scores.min() >= 0 and scores.max() <= 1 else Lone.LOGIT
    return answers, kind.paired(scores.reshape(-1, 1))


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


def _table(content: bytes, classes: int, names: Sequence[str]) -> Columns:
    with open_grid(content, lambda keys: _is_header(keys, names), _words(names)) as grid:
        keys = _keys(grid, names)
        used = _used(keys, classes)
        rows = _rows(grid, keys, used, _words(names))
    if not rows:
        raise InputError("The table needs a row for each example.")
    return dict(zip([keys[at] for at in used], np.array(rows).T, strict=True))


def _is_header(keys: list[str], names: Sequence[str]) -> bool:
    filled, classes = set(filter(None, keys)), set(map(key_of, names))
    if len(classes) > 1 and classes <= filled and not any(map(str.isdigit, classes)):
        return True
    return not (filled - classes).isdisjoint([*CASE_NAMES, *ANSWER_NAMES, *LABEL_NAMES])


def _keys(grid: Grid, names: Sequence[str]) -> list[str]:
    """A column of scores that is headed by its class's name gets that class's index."""
    if grid.header is None:
        return list(map(str, range(grid.width)))
    typed, classes = (list(map(name_in, row)) for row in (grid.header.cells, names))
    by_name = {name: str(at) for at, name in enumerate(classes)} if set(classes) <= set(typed) else {}
    keys = [by_name.get(heading, key_of(heading)) for heading in typed]
    if len(set(keys)) < len(keys):
        raise InputError(f"Line {grid.header.line} has a heading twice. Rename one of the columns.")
    return keys


def _used(keys: list[str], classes: int) -> list[int]:
    """The positions of the columns that matter, with the scores in the order of their classes."""
    known = [at for at, key in enumerate(keys) if key in (*CASE_NAMES, *ANSWER_NAMES)]
    if not set(keys).isdisjoint(ANSWER_NAMES):
        return known
    labels = [at for at, key in enumerate(keys) if key in LABEL_NAMES]
    scores = sorted(set(range(len(keys))) - {*known, *labels})
    numbers = {at: int(found[0]) for at in scores if (found := re.search("[0-9]{1,9}$", keys[at]))}
    ordered = sorted(numbers, key=numbers.__getitem__) if len(numbers) == classes else scores
    return known + (ordered or labels)


def _words(names: Sequence[str]) -> dict[str, int]:
    """Case matters only between names that differ in nothing else."""
    exact = {"rejected": REJECTED} | {name: at for at, name in enumerate(names)}
    folded = {name_in(name): at for name, at in exact.items()}
    return exact | folded if len(folded) == len(exact) else exact


def _rows(grid: Grid, keys: list[str], used: list[int], words: dict[str, int]) -> list[np.ndarray]:
    wholes = [
        place for place, at in enumerate(used) if keys[at] in (*CASE_NAMES, *ANSWER_NAMES, *LABEL_NAMES)
    ]
    rows, faults = [], []
    for record in grid.records:
        cells = [record.cells[at] for at in used]
        try:
            for place in wholes if len(used) > 2 else range(len(used)):
                cells[place] = _resolved(cells[place].strip(), words, must_be_whole=place in wholes)
            rows.append(numbers_in(cells, grid.decimal_comma))
        except ValueError as fault:
            faults.append((record.line, str(fault)))
    refuse_rows(faults, 'Each cell needs a number, or for an answer a class\'s name or "rejected".')
    return rows


def _resolved(cell: str, words: dict[str, int], must_be_whole: bool) -> str:
    if number_in(cell) is None and (index := words.get(cell, words.get(name_in(cell)))) is not None:
        return str(index)
    if must_be_whole and number_in(cell) is not None and whole_in(cell) is None:
        raise ValueError(f'has "{cell[:40]}", where a plain whole number belongs')
    return cell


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
