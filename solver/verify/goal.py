"""What a witness must achieve: any one of some clauses, each a set of linear conditions on the outputs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Clause:
    """Met by outputs y [K] where all of `rows` [R, K] @ y + `offsets` [R] are at most 0."""

    rows: np.ndarray
    offsets: np.ndarray

    def shortfall(self, outputs: np.ndarray) -> np.ndarray:
        """[...]: the greatest row at outputs [..., K]. The clause is met where this is at most 0."""
        return (outputs @ self.rows.T + self.offsets).max(axis=-1, initial=-np.inf)


Goal = Sequence[Clause]  # met where any clause is


def reaching(targets: Iterable[int], classes: int, margin: float = 0.0) -> list[Clause]:
    """Some target leads every class outside the targets by at least `margin`."""
    chosen, unit = _classes(targets, classes), np.eye(classes)
    others = np.delete(unit, chosen, axis=0)
    return [Clause(others - unit[target], np.full(len(others), float(margin))) for target in chosen]


def overtaking(label: int, rivals: Iterable[int], classes: int, margin: float = 0.0) -> list[Clause]:
    """Some rival leads `label` by at least `margin`."""
    (label,), chosen, unit = _classes([label], classes), _classes(rivals, classes), np.eye(classes)
    if label in chosen:
        raise ValueError("Expected rivals other than the label.")
    return [Clause((unit[label] - unit[rival])[None], np.full(1, float(margin))) for rival in chosen]


def _classes(indexes: Iterable[int], classes: int) -> list[int]:
    distinct = list(dict.fromkeys(indexes))
    if not np.isin(distinct, np.arange(classes)).all():
        raise ValueError(f"Classes must be whole numbers from 0 to {classes - 1}.")
    return [int(index) for index in distinct]


def stack(goal: Goal, classes: int) -> tuple[Clause, list[np.ndarray]]:
    """All the rows together, and for each clause the indexes of its own.

    A clause with no rows is met everywhere, so it becomes the row 0 @ y - 1.
    """
    rows, offsets, members, count = [np.zeros((0, classes))], [np.zeros(0)], [], 0
    for clause in goal:
        _require_shape(clause, classes)
        rows.append(clause.rows if len(clause.rows) else np.zeros((1, classes)))
        offsets.append(clause.offsets if len(clause.rows) else -np.ones(1))
        members.append(count + np.arange(len(rows[-1])))
        count += len(rows[-1])
    return Clause(np.concatenate(rows), np.concatenate(offsets)), members


def _require_shape(clause: Clause, classes: int) -> None:
    rows, offsets = np.shape(clause.rows), np.shape(clause.offsets)
    if len(offsets) != 1 or rows != (*offsets, classes):
        raise ValueError(f"Expected rows [R, {classes}] and offsets [R], not {rows} and {offsets}.")
    if not (np.isfinite(clause.rows).all() and np.isfinite(clause.offsets).all()):
        raise ValueError("A clause's rows and offsets must be finite.")
