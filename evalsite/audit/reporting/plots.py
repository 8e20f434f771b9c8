"""The geometry of a report's charts. Positions are percentages of a plot's width, and of its height from the top."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.showing.charts import Segment, segments_of
from solver.states import State

THINNEST = 0.5
"""So that a few among many thousands can still be seen."""
MOST_GAPS = 6


@dataclass(frozen=True)
class Box:
    x: float
    y: float
    width: float
    height: float
    fill: str
    """A state, whose colour and texture it takes."""


@dataclass(frozen=True)
class Stroke:
    x1: float
    y1: float
    x2: float
    y2: float
    kind: str


@dataclass(frozen=True)
class Tick:
    label: str
    at: float


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: list[Tick]

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    def down(self, value: float) -> float:
        return round(100 - self.at(value), 2)


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    boxes: list[Box]
    strokes: list[Stroke]
    marker: Tick | None = None

    @property
    def beyond_marker(self) -> float:
        return round(100 - self.marker.at, 2) if self.marker else 0


def across(title: str, low: float, high: float, gaps: int = MOST_GAPS, unit: str = "") -> Axis:
    high = high if high > low else low + 1
    axis, step = Axis(title, low, high, []), _step(high - low, gaps)
    values = (
        step * number for number in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    )
    return Axis(title, low, high, [Tick(f"{value:,.6g}{unit}", axis.at(value)) for value in values])


def upright(title: str, most: float, unit: str = "%", least: float = 1) -> Axis:
    """From zero to a round figure."""
    step = max(_step(max(most, least), 5), least / 5 if unit else 1)
    top = step * math.ceil(max(most, least) / step - 1e-9)
    values = [step * number for number in range(round(top / step) + 1)]
    return Axis(
        title, 0, top, [Tick(f"{value:,.6g}{unit}", round(100 - 100 * value / top, 2)) for value in values]
    )


def up_to_all(title: str, lowest: float) -> Axis:
    """From a round percentage under `lowest`, so that lines near the top can be told apart. Not for bars."""
    step = max(_step(max(100 - lowest, 1), 5), 1)
    axis = Axis(title, max(step * (math.ceil(lowest / step) - 1), 0), 100, [])
    values = range(100, int(axis.low) - 1, -int(step))
    return Axis(title, axis.low, 100, [Tick(f"{value}%", axis.down(value)) for value in values])


def box(x: Axis, y: Axis, across_it: tuple[float, float], up_it: tuple[float, float], fill: str) -> Box:
    left, top = x.at(across_it[0]), y.down(up_it[1])
    return Box(left, top, round(x.at(across_it[1]) - left, 2), round(y.down(up_it[0]) - top, 2), fill)


def band(
    x: Axis, y: Axis, edges: Sequence[float], lows: Sequence[float], highs: Sequence[float], fill: str
) -> list[Box]:
    """There is a low and a high for each gap between two edges."""
    runs = _merged(edges, list(zip(lows, highs, strict=True)))
    return [box(x, y, ends, (low, high), fill) for ends, (low, high) in runs if high > low]


def steps(x: Axis, y: Axis, edges: Sequence[float], levels: Sequence[float], kind: str) -> list[Stroke]:
    """A level for each gap between two edges. Slopes would claim to know what lies between."""
    runs = _merged(edges, [(level, level) for level in levels])
    corners = [(x.at(end), y.down(level)) for ends, (level, _) in runs for end in ends]
    return [Stroke(*one, *other, kind) for one, other in pairwise(corners)]


def state_bar(standing: Document) -> list[Segment]:
    states, correct = (
        {state: standing[key].get(state, 0) for state in State} for key in ("states", "correct")
    )
    return segments_of(states, correct)


def bar_width(count: float, whole: float) -> float:
    return round(max(100 * count / whole, THINNEST), 2) if count and whole else 0


def _merged(
    edges: Sequence[float], values: list[tuple[float, float]]
) -> list[tuple[tuple[float, float], tuple[float, float]]]:
    gaps = groupby(zip(pairwise(edges), values, strict=True), key=lambda gap: gap[1])
    runs = [([ends for ends, _ in run], value) for value, run in gaps]
    return [((ends[0][0], ends[-1][1]), value) for ends, value in runs]


def _step(extent: float, gaps: int) -> float:
    power = 10.0 ** math.floor(math.log10(extent / gaps))
    return next(power * factor for factor in (1, 2, 5, 10) if extent / (power * factor) <= gaps + 1e-9)
