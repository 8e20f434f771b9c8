"""A confusion matrix that stays readable however many classes there are."""

import math
from collections import Counter
from dataclasses import dataclass

from evalsite.campaigns.setup.clean_run import REJECTED, CleanRun

MOST_CLASSES = 12
SHADES = 4
FITS_ACROSS = 24


@dataclass(frozen=True)
class Cell:
    count: int
    is_correct: bool
    shade: int
    """0 for an empty cell, up to SHADES for one that holds its whole row."""


@dataclass(frozen=True)
class Row:
    name: str
    cells: list[Cell]


@dataclass(frozen=True)
class Matrix:
    """Rows are labels and columns are answers. Last come all the other classes, and rejections, if any."""

    columns: list[str]
    rows: list[Row]
    is_partial: bool

    @property
    def has_long_names(self) -> bool:
        return any(len(row.name) > 3 for row in self.rows) and sum(map(len, self.columns)) > FITS_ACROSS


def confusion_matrix(run: CleanRun, names: list[str]) -> Matrix:
    pairs = Counter(zip(run.labels.tolist(), run.answers.tolist(), strict=True))
    totals = Counter(run.labels.tolist())
    shown = _most_confused(pairs, run.class_count)
    is_partial = len(shown) < run.class_count
    rows = []
    for label in shown:
        counts = [pairs[label, answer] for answer in shown]
        counts += [totals[label] - sum(counts) - pairs[label, REJECTED]] * is_partial
        counts += [pairs[label, REJECTED]] * bool(run.rejected)
        cells = [_cell(count, totals[label], at == shown.index(label)) for at, count in enumerate(counts)]
        rows.append(Row(names[label], cells))
    columns = [row.name for row in rows] + ["other"] * is_partial + ["rejected"] * bool(run.rejected)
    return Matrix(columns, rows, is_partial)


def _most_confused(pairs: Counter[tuple[int, int]], class_count: int) -> list[int]:
    """The classes of the commonest mistakes, topped up with those that have the most examples."""
    ranked = sorted(pairs, key=lambda pair: (pair[0] == pair[1], -pairs[pair], pair))
    classes = [each for pair in ranked for each in pair if 0 <= each < class_count]
    return sorted(list(dict.fromkeys([*classes, *range(class_count)]))[:MOST_CLASSES])


def _cell(count: int, total: int, is_correct: bool) -> Cell:
    # The square root keeps a few mistakes visible beside a full diagonal.
    return Cell(count, is_correct, math.ceil(SHADES * math.sqrt(count / total)) if count else 0)
