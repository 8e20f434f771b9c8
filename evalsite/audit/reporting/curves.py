"""Accuracy against epsilon and failure against strength, as plots with a few of their numbers."""

from dataclasses import dataclass
from itertools import pairwise

from evalsite.audit.reporting import plots
from evalsite.audit.reporting.plots import Plot, Stroke, Tick
from evalsite.campaigns.deriving.counts import Document
from solver.protocol import Protocol
from solver.states import State
from solver.threats.ball import Ball

NORMS = {"linf": "L-infinity", "l1": "L1", "l2": "L2"}
TABLED = 6
CAP = 0.6


@dataclass(frozen=True)
class Curve:
    plot: Plot
    points: list[Document]
    """Those that its table gives. `within` is the gallery's limit on the distance, and None for no limit."""


@dataclass(frozen=True)
class Panel:
    title: str
    plot: Plot
    least: Document
    most: Document
    """The bins with the lowest and the highest share of failures."""


def accuracy(document: Document, protocol: Protocol) -> Curve | None:
    """Between two radii, only the larger one's floor and the smaller one's ceiling are known to hold."""
    curve = document["curves"]["accuracy"]
    if not curve or len(curve["points"]) < 2 or document["unscored"] == document["cases"]:
        return None
    radii = [point["radius"] for point in curve["points"]]
    floor, sure, ceiling = (_percents(curve, name) for name in ("floor", "uncontested_ceiling", "ceiling"))
    # The last point gets a gap of no width, so that a fall at the very end is drawn.
    floor, radii = [*floor[1:], floor[-1]], [*radii, radii[-1]]
    lowest = min([floor[-1], *(100 * each["low"] for each in curve["estimates"])])
    x = plots.across(f"Epsilon ({NORMS[curve['norm']]})", 0, radii[-1])
    y = plots.up_to_all("Robust accuracy", lowest)
    boxes = [
        *plots.band(x, y, radii, floor, sure, State.UNBROKEN),
        *plots.band(x, y, radii, sure, ceiling, State.CONTESTED),
    ]
    lines = [*plots.steps(x, y, radii, ceiling, "ceiling"), *plots.steps(x, y, radii, floor, "floor")]
    lines += [stroke for each in curve["estimates"] for stroke in _error_bar(x, y, each)]
    standing = sum(document["correct"].values()) + document["unscored"]
    marker = None if curve["declared"] is None else Tick("Declared", x.at(curve["declared"]))
    return Curve(Plot(x, y, boxes, lines, marker), _radii_tabled(curve, protocol, standing))


def strength(document: Document) -> Curve | None:
    curve = document["curves"]["strength"]
    if not curve or not (curve["points"][-1]["broken"] or curve["points"][-1]["contested"]):
        return None
    at = [point["strength"] for point in curve["points"]]
    # The last point holds from the far end on, so it gets a step of its own to be seen by.
    edges = [*at, at[-1] + (at[-1] or 1) / 40]
    broken = _percents(curve, "broken")
    failing = [sum(pair) for pair in zip(broken, _percents(curve, "contested"), strict=True)]
    x, y = plots.across(curve["measure"].capitalize(), 0, edges[-1]), plots.upright("Cases", failing[-1])
    boxes = [
        *plots.band(x, y, edges, [0] * len(at), broken, State.BROKEN),
        *plots.band(x, y, edges, broken, failing, State.CONTESTED),
    ]
    tabled = [point | {"within": point["strength"]} for point in _spread(curve["points"])[1:-1]]
    plot = Plot(x, y, boxes, plots.steps(x, y, edges, failing, "floor"))
    return Curve(plot, [*tabled, curve["points"][-1] | {"within": None}])


def panels(document: Document) -> list[Panel]:
    """They share a scale, so that their heights can be compared."""
    series = (document["curves"]["strength"] or {}).get("series", [])
    tried = [(each, [part for part in each["bins"] if part["tried"]]) for each in series]
    y = plots.upright(
        "Candidates that fail", max((_failed(part) for _, bins in tried for part in bins), default=0)
    )
    return [_panel(each, bins, y) for each, bins in tried if bins]


def _error_bar(x: plots.Axis, y: plots.Axis, estimate: Document) -> list[Stroke]:
    at, ends = x.at(estimate["radius"]), [y.down(100 * estimate[end]) for end in ("low", "high")]
    caps = (Stroke(round(at - CAP, 2), end, round(at + CAP, 2), end, "estimate") for end in ends)
    return [Stroke(at, ends[0], at, ends[1], "estimate"), *caps]


def _panel(series: Document, bins: list[Document], y: plots.Axis) -> Panel:
    gap = min((right["low"] - left["low"] for left, right in pairwise(bins)), default=1)
    spans = [_span(part, gap) for part in bins]
    x = plots.across(
        series["parameter"].capitalize(), spans[0][0] - gap / 10, spans[-1][1] + gap / 10, gaps=5
    )
    boxes = []
    for part, span in zip(bins, spans, strict=True):
        valid = 100 * (part["valid_failed"] or 0) / part["tried"]
        boxes += plots.band(x, y, span, [0], [valid], State.BROKEN)
        boxes += plots.band(x, y, span, [valid], [_failed(part)], State.CONTESTED)
    title = f"{(series['transform'] or 'all transforms').capitalize()}, {series['method']} search"
    return Panel(title, Plot(x, y, boxes, []), min(bins, key=_failed), max(bins, key=_failed))


def _span(part: Document, gap: float) -> tuple[float, float]:
    middle, half = (part["low"] + part["high"]) / 2, 0.42 * (part["high"] - part["low"] or gap)
    return middle - half, middle + half


def _failed(part: Document) -> float:
    return float(100 * part["failed"] / part["tried"])


def _percents(curve: Document, name: str) -> list[float]:
    return [100 * point[name] / curve["cases"] for point in curve["points"]]


def _spread(points: list[Document]) -> list[Document]:
    return [points[at] for at in sorted({round(n * (len(points) - 1) / (TABLED - 1)) for n in range(TABLED)})]


def _radii_tabled(curve: Document, protocol: Protocol, standing: int) -> list[Document]:
    """The gallery knows only the campaign's own witnesses, so a count that rests on a sweep's has no link."""
    threat, points, declared = protocol.threat, curve["points"], curve["declared"]
    is_own = isinstance(threat, Ball) and threat.distance_norm.value == curve["norm"]
    own = [point for point in points if declared is None or point["radius"] <= declared]
    swept = [point for point in points if point["radius"] in curve["swept_radii"]]
    chosen = [points[0], own[-1], *_spread(swept)] if swept else _spread(own)
    wanted = {point["radius"] for point in chosen}
    return [
        point
        | {
            "broken": standing - point["ceiling"],
            "within": point["radius"] if point is not own[-1] else None,
            "linked": is_own
            and not curve["rests_on"]["sweep_witnesses"]
            and point["radius"] <= own[-1]["radius"],
        }
        for point in points
        if point["radius"] in wanted
    ]
