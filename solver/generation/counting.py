"""How many of a search's feasible candidates failed, by the value of each transform's parameters."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Protocol, Self

import numpy as np

from solver.threats import Parameters, Threat
from solver.threats.semantic import Semantic
from solver.threats.transforms import Axis

FORMAT = 1
DETAIL = "by_strength"
"""The key of the record in an attempt's details."""
EVEN_METHODS = ("grid", "random")
"""The others seek failures out, so their shares say nothing of the threat."""
NAMES = ("tried", "failed", "valid_failed")
MOST_VALUES, BINS = 41, 10
OVERALL = Axis("overall strength", 0.0, 1.0)

Totals = dict[str, dict[str, list[list[int]]]]
"""By method, then by `tried`, `failed` and perhaps `valid_failed`: for each scale, a count for each bin."""


@dataclass(frozen=True)
class Scale:
    """The bins of one axis. One that holds a single value has both its ends there."""

    step: int | None
    """The transform's place in the order. None for the overall strength."""
    axis: Axis
    lows: np.ndarray
    highs: np.ndarray

    def bins_of(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(np.searchsorted(self.lows, values, side="right") - 1, 0)


@lru_cache(maxsize=16)
def scales_of(threat: Semantic, method: str) -> tuple[Scale, ...]:
    """One for each parameter, in order, and then one for the overall strength."""
    each = (
        _scale(step, axis, transform.grid if method == "grid" else None)
        for step, transform in enumerate(threat.transforms)
        for axis in transform.axes()
    )
    return *each, _scale(None, OVERALL, None)


def _scale(step: int | None, axis: Axis, grid: int | None) -> Scale:
    if grid is None and (axis.is_whole or axis.low == axis.high):
        grid = int(min(axis.high - axis.low, MOST_VALUES)) + 1
    if grid and len(values := np.array(axis.values(grid))) <= MOST_VALUES:
        return Scale(step, axis, values, values)
    edges = np.linspace(axis.low, axis.high, BINS + 1).round(12)
    return Scale(step, axis, edges[:-1], edges[1:])


class Counts:
    """One method's, on one case."""

    def __init__(self, threat: Semantic, method: str, has_rule: bool) -> None:
        self.scales, self.has_rule = scales_of(threat, method), has_rule
        self.tables = [np.zeros((3, len(scale.lows)), np.int64) for scale in self.scales]

    def add(self, batch: list[Parameters], amounts: list[tuple[int, int, int]]) -> None:
        """For each candidate, what it adds to those tried, those failing, and those also valid."""
        if not batch:
            return
        by_row = np.array(amounts, np.int64)
        for scale, table, values in zip(self.scales, self.tables, self._values(batch), strict=True):
            np.add.at(table.T, scale.bins_of(values), by_row)

    def plus(self, batch: list[Parameters], amounts: list[tuple[int, int, int]]) -> Self:
        other = copy.copy(self)
        other.tables = [table.copy() for table in self.tables]
        other.add(batch, amounts)
        return other

    def record(self) -> dict[str, Any]:
        names = NAMES[: 2 + self.has_rule]
        rows = {name: [table[row].tolist() for table in self.tables] for row, name in enumerate(names)}
        return {"format": FORMAT, **rows}

    def _values(self, batch: list[Parameters]) -> list[np.ndarray]:
        """The last is `Semantic.strength`, for the whole batch at once."""
        places = [(scale.step, scale.axis) for scale in self.scales if scale.step is not None]
        values = [np.array([each[step][axis.name] for each in batch]) for step, axis in places]
        squares = [
            axis.strength(column) ** 2  # type: ignore[arg-type]
            for (_, axis), column in zip(places, values, strict=True)
            if axis.neutral is not None
        ]
        return [*values, np.sqrt(sum(squares, np.zeros(len(batch))) / (len(squares) or 1)).round(12)]


def counts_for(threat: Threat, method: str, has_rule: bool) -> Counts | None:
    return (
        Counts(threat, method, has_rule) if isinstance(threat, Semantic) and method in EVEN_METHODS else None
    )


class Counted(Protocol):
    """An attempt, whether a record or a row."""

    @property
    def method(self) -> str: ...
    @property
    def feasible(self) -> int: ...
    @property
    def failing(self) -> int: ...
    @property
    def valid_failing(self) -> int: ...
    @property
    def details(self) -> Mapping[str, Any]: ...


def disagreement(threat: Threat, attempt: Counted, is_random: bool = False) -> str | None:
    """How an attempt's counts by strength contradict its totals. A random system's failures are not comparable."""
    record, blank = attempt.details.get(DETAIL), counts_for(threat, attempt.method, has_rule=True)
    if blank is None or record is None:
        is_due = blank is not None and attempt.feasible > 0
        return "its counts by strength are missing or misplaced" if is_due or record is not None else None
    if not _is_well_formed(record, [len(scale.lows) for scale in blank.scales]):
        return "its counts by strength do not fit the threat's parameters"
    failures = {} if is_random else {"failed": attempt.failing, "valid_failed": attempt.valid_failing}
    for name, total in {"tried": attempt.feasible, **failures}.items():
        if any(sum(row) != total for row in record.get(name, [])):
            return f"its counts by strength do not add up to the {total:,} {name.replace('_', ' and ')}"
    return None


def _is_well_formed(record: Any, sizes: list[int]) -> bool:
    """Each count is of a part of the one before."""
    try:
        tables = [record[name] for name in NAMES[: max(2, len(record) - 1)]]
        counts = np.array([np.concatenate(table) for table in tables])
        fits = record["format"] == FORMAT and all(list(map(len, table)) == sizes for table in tables)
    except (KeyError, TypeError, ValueError):
        return False
    is_whole = fits and len(record) == len(tables) + 1 and counts.dtype.kind == "i"
    return is_whole and bool((np.diff(counts, axis=0, append=0) <= 0).all())


def add_up(attempts: Iterable[tuple[str, Mapping[str, Any]]], earlier: Totals | None = None) -> Totals:
    """From each attempt's method and details. One that only regenerated holds no counts."""
    totals = {method: dict(rows) for method, rows in (earlier or {}).items()}
    for method, details in attempts:
        for name, rows in details.get(DETAIL, {}).items():
            if name != "format":
                so_far = totals.setdefault(method, {}).get(name)
                totals[method][name] = _sum(so_far, rows) if so_far else rows
    return totals


def _sum(first: list[list[int]], second: list[list[int]]) -> list[list[int]]:
    return [list(map(sum, zip(*pair, strict=True))) for pair in zip(first, second, strict=True)]


def series_of(threat: Semantic, totals: Totals) -> list[dict[str, Any]]:
    return [
        {
            "method": method,
            "step": scale.step,
            "transform": None if scale.step is None else threat.transforms[scale.step].kind,
            "parameter": scale.axis.name,
            "neutral": scale.axis.neutral,
            "bins": _bins(scale, {name: rows[at] for name, rows in totals[method].items()}),
        }
        for method in EVEN_METHODS
        if method in totals
        for at, scale in enumerate(scales_of(threat, method))
    ]


def _bins(scale: Scale, counts: dict[str, list[int]]) -> list[dict[str, Any]]:
    return [
        {"low": low, "high": high, "valid_failed": None, **{name: row[at] for name, row in counts.items()}}
        for at, (low, high) in enumerate(zip(scale.lows.tolist(), scale.highs.tolist(), strict=True))
    ]
