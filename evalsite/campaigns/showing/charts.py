"""The geometry of the pages' charts. Positions and widths are percentages of a chart's width."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from solver.states import State

if TYPE_CHECKING:
    from evalsite.campaigns.figures.results import Results

LEFT_TO_RIGHT = (
    State.CERTIFIED,
    State.UNBROKEN,
    State.PENDING,
    State.CONFLICT,
    State.ERROR,
    State.CONTESTED,
    State.BROKEN,
    State.CLEAN_FAILURE,
)
FUNNEL_STEPS = {
    "generated": ("Generated", "Every candidate tried, saved or not"),
    "feasible": ("Feasible", "Inside the declared threat"),
    "judged": ("Judged", "By the rule or by people"),
    "assumed": ("Assumed", "Taken to keep the label; nobody looked"),
    "label_preserving": ("Label-preserving", "Still of the original class"),
    "failing": ("Failing", "Label-preserving, and the system fails"),
    "feasible_failing": ("All feasible failures", "Whatever became of the label"),
}
ALL_CLASSES_UP_TO = 12
TOP_CLASSES = 5


@dataclass(frozen=True)
class Segment:
    state: State
    count: int
    start: float
    width: float


def state_segments(results: Results) -> list[Segment]:
    return segments_of(results.states, results.correct)


def segments_of(states: Mapping[State, int], correct: Mapping[State, int]) -> list[Segment]:
    """The cases as one bar, laid out so that the floor and the ceiling both fall between segments.

    An error or a conflict is under the ceiling only if its clean run was right, so it may be in two parts.
    """
    under = {**correct, State.PENDING: states[State.PENDING], State.BROKEN: 0}
    parts = [(state, under[state]) for state in LEFT_TO_RIGHT]
    parts += [(state, states[state] - under[state]) for state in LEFT_TO_RIGHT]
    segments, before, cases = [], 0, sum(states.values())
    for state, count in parts:
        if count:
            segments.append(
                Segment(state, count, round(100 * before / cases, 3), round(100 * count / cases, 3))
            )
        before += count
    return segments


def position(results: Results, count: int) -> float:
    return round(100 * results.accuracy.share(count), 3)


@dataclass(frozen=True)
class Score:
    value: float
    is_answer: bool
    zero: float
    start: float
    width: float


@dataclass(frozen=True)
class ScoreRow:
    index: int
    scores: list[Score]
    """The original's, then the artifact's if there is one."""


def score_rows(label: int, *outputs: list[float]) -> list[ScoreRow]:
    """Bars on one scale for each list of outputs that is not empty. Of many classes, only the leaders."""
    columns = [column for column in outputs if column]
    if not columns:
        return []
    indexes = _classes_to_show(label, columns)
    values = [0, *(column[index] for column in columns for index in indexes)]
    low, high = min(values), max(values)
    return [ScoreRow(index, [_score(column, index, low, high) for column in columns]) for index in indexes]


def _classes_to_show(label: int, columns: list[list[float]]) -> list[int]:
    classes = range(len(columns[0]))
    if len(classes) <= ALL_CLASSES_UP_TO:
        return list(classes)
    shown = {label}.intersection(classes)
    for column in columns:
        shown.update(sorted(classes, key=column.__getitem__, reverse=True)[:TOP_CLASSES])
    return sorted(shown, key=columns[0].__getitem__, reverse=True)


def _score(column: list[float], index: int, low: float, high: float) -> Score:
    value, scale = column[index], 100 / (high - low or 1)
    is_answer = index == column.index(max(column))
    return Score(value, is_answer, -low * scale, (min(value, 0) - low) * scale, abs(value) * scale)
