"""The geometry of a diagnosis's line charts. Positions are percentages of the plot, from its top left."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from solver.diagnostics.diagnosis import Diagnosis, LossCurve

MOST_TICKS = 5
MOST_DOTS = 12


@dataclass(frozen=True)
class Axis:
    title: str
    ticks: Sequence[float]
    """In order. The first and last are the axis's ends."""
    is_logarithmic: bool = False
    write: Callable[[float], str] = "{:.3g}".format

    def position(self, value: float) -> float:
        scale = math.log if self.is_logarithmic else float
        low, high = scale(self.ticks[0]), scale(self.ticks[-1])
        return round(100 * (scale(value) - low) / (high - low), 2) if high > low else 50.0


@dataclass(frozen=True)
class Mark:
    at: float
    label: str


@dataclass(frozen=True)
class Point:
    left: float
    top: float
    across: str
    up: str


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    across: Axis
    up: Axis
    values: Sequence[tuple[float, float]]
    marked: tuple[float, str] | None = None

    @property
    def points(self) -> list[Point]:
        across, up = self.across, self.up
        return [
            Point(across.position(x), round(100 - up.position(y), 2), across.write(x), up.write(y))
            for x, y in self.values
        ]

    @property
    def segments(self) -> list[tuple[Point, Point]]:
        return list(itertools.pairwise(self.points))

    @property
    def dots(self) -> list[Point]:
        return self.points if len(self.values) <= MOST_DOTS else []

    @property
    def columns(self) -> list[Mark]:
        return [Mark(self.across.position(tick), self.across.write(tick)) for tick in self.across.ticks]

    @property
    def rows(self) -> list[Mark]:
        return [Mark(round(100 - self.up.position(tick), 2), self.up.write(tick)) for tick in self.up.ticks]

    @property
    def marker(self) -> Mark | None:
        return Mark(self.across.position(self.marked[0]), self.marked[1]) if self.marked else None

    @property
    def summary(self) -> str:
        first, *_, last = self.points[0], *self.points
        return f"{self.up.title} goes from {first.up} at {first.across} to {last.up} at {last.across}."


def charts_of(diagnosis: Diagnosis) -> list[Chart]:
    charts = [_loss_chart(curve) for curve in diagnosis.loss_curves]
    if diagnosis.success:
        charts.append(_success_chart(diagnosis))
    if diagnosis.steadiness:
        charts += [_variance_chart(diagnosis), _agreement_chart(diagnosis)]
    return charts


def round_ticks(values: Sequence[float]) -> list[float]:
    """A few round numbers, evenly spaced, that span the values."""
    low, high = min(values), max(values)
    if math.isclose(low, high, rel_tol=0.02, abs_tol=1e-12):
        slack = abs(low) / 2 or 1
        low, high = low - slack, high + slack
    least = (high - low) / (MOST_TICKS - 1)
    decade = 10.0 ** math.floor(math.log10(least))
    step = next(decade * factor for factor in (1, 2, 5, 10) if decade * factor >= least * (1 - 1e-9))
    return [count * step for count in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]


def _loss_chart(curve: LossCurve) -> Chart:
    whole = round_ticks([0, max(*curve.steps, MOST_TICKS - 1)])
    return Chart(
        f"Loss against step: {curve.attack}",
        "The median case's best loss so far. A working attack raises it, and then it levels off.",
        Axis("Step", whole, write="{:,.0f}".format),
        Axis("Loss", round_ticks(curve.losses)),
        list(zip(curve.steps, curve.losses, strict=True)),
    )


def _success_chart(diagnosis: Diagnosis) -> Chart:
    values = [(each.epsilon, each.fooled / each.cases) for each in diagnosis.success]
    return Chart(
        "Success against epsilon",
        "The share of the sample that fails. It should climb to 100% as the limit is lifted.",
        Axis("Epsilon", _spaced([epsilon for epsilon, _ in values]), is_logarithmic=True),
        Axis("Success", [0, 0.25, 0.5, 0.75, 1], write="{:.0%}".format),
        values,
        (diagnosis.epsilon, "declared") if diagnosis.epsilon else None,
    )


def _spaced(ticks: list[float]) -> list[float]:
    """The ends of a logarithmic axis, and those ticks between them whose labels have room."""
    axis, kept = Axis("", ticks, is_logarithmic=True), ticks[:1]
    for tick in ticks[1:-1]:
        if axis.position(kept[-1]) + 15 < axis.position(tick) < 85:
            kept.append(tick)
    return kept + ticks[1:][-1:]


def _variance_chart(diagnosis: Diagnosis) -> Chart:
    variances = [each.variance for each in diagnosis.steadiness]
    caption = (
        "Averaging twice as many draws should halve it." if any(variances) else "Every gradient was zero."
    )
    up = Axis("Variance", round_ticks([0, max(variances) or 1]))
    return _against_draws(diagnosis, "Variance of the gradient estimate", caption, up, variances)


def _agreement_chart(diagnosis: Diagnosis) -> Chart:
    cosines = [each.agreement for each in diagnosis.steadiness]
    caption = "At 1, independent estimates point the same way. At 0 they have nothing in common."
    up = Axis("Cosine", round_ticks([min(0, *cosines), 1]))
    return _against_draws(diagnosis, "Agreement in direction", caption, up, cosines)


def _against_draws(diagnosis: Diagnosis, title: str, caption: str, up: Axis, values: list[float]) -> Chart:
    draws: list[float] = [each.draws for each in diagnosis.steadiness]
    across = Axis("Draws in each estimate", _spaced(draws), is_logarithmic=True, write="{:,.0f}".format)
    marked = (diagnosis.draws, "used") if diagnosis.draws and diagnosis.draws <= draws[-1] else None
    return Chart(title, caption, across, up, list(zip(draws, values, strict=True)), marked)
