"""A study's figures as the sentences, rows and bars of a page. Positions are percentages of a chart's width."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from adjudication.agreement import Confusion
from adjudication.choices import UNUSABLE
from evalsite.campaigns.deriving.study.accuracy import JudgedAccuracy, Sampled
from evalsite.campaigns.deriving.study.figures import Accuracies, Sensitivity
from evalsite.campaigns.deriving.study.variants import Kind
from evalsite.campaigns.words.wording import counted, share, span
from solver.statistics.sampling import Range

MATRIX_LABELS = 12
SHADES = 4
STEPS = 1, 2, 5, 10, 25
"""Between an axis's ticks, in percent."""
MOST_GAPS = 5
VARIANTS = {
    Kind.UNANIMITY: (
        "Unanimity",
        "The first reads must all agree. Extra reads and adjudicators are not used.",
    ),
    Kind.MAJORITY: ("Majority", "More than half of the first and extra reads. Adjudicators are not used."),
    Kind.BLIND_ONLY: ("Blind reads only", "The other reads of an item decide, however few."),
    Kind.COLLECTED_HERE: (
        "Without judgments collected elsewhere",
        "The other reads of an item decide, however few.",
    ),
    Kind.WITH_EXCLUDED: ("With the excluded readers", "As if nobody had been excluded."),
    Kind.DAWID_SKENE: (
        "Dawid-Skene",
        "A model of each reader's errors, fitted to the votes. Only a check, and rough with few reads.",
    ),
}


@dataclass(frozen=True)
class Line:
    name: str
    title: str
    note: str
    shares: Range
    moved: int | None = None
    quoted: bool = False
    """Whether it is the range that the page leads with."""


@dataclass(frozen=True)
class Bar:
    line: Line
    start: float
    end: float


@dataclass(frozen=True)
class Chart:
    bars: list[Bar]
    ticks: list[tuple[int, float]]
    """Each one's value in percent, and its position."""


@dataclass(frozen=True)
class Matrix:
    names: list[str]
    rows: list[tuple[str, list[tuple[float, int]]]]
    """Each row's name, and each of its cells' weight and shade."""
    left_out: int


def answer(figures: Accuracies) -> str:
    found = figures.accuracy
    opening = (
        f"Against this search, the system holds on {span(found.narrowest)} of {counted(found.cases, 'case')}"
    )
    if sampled := found.sampled:
        basis = (
            f"a random {sampled.sample.drawn:,} of the {counted(sampled.sample.contested, 'contested case')}"
        )
        opening += f", with {share(sampled.confidence)} confidence, going by {basis}"
    elif found.open:
        opening += f", with {counted(found.open, 'open case')} counted both ways"
    return f"{opening}. Counting every failure, without judging, would give {span(_unjudged(figures))}."


def ranges(figures: Accuracies) -> Chart:
    found, sampled = figures.accuracy, figures.accuracy.sampled
    lines = [
        Line(
            "unjudged",
            "Every failure counted",
            "With nobody asked whether the label survived.",
            _unjudged(figures),
        ),
        Line(
            "both-ways",
            "Open cases counted both ways",
            "From all of them broken, to none.",
            found.both_ways,
            quoted=not sampled,
        ),
    ]
    return _chart(lines + _of_sample(sampled) if sampled else lines)


def _of_sample(sampled: Sampled) -> list[Line]:
    level = f"A {share(sampled.confidence)} interval"
    return [
        Line("estimate", "The sample scaled up", "Its open cases counted both ways.", sampled.estimate),
        Line(
            "interval",
            "On this test set",
            f"{level}, however they would resolve.",
            sampled.interval,
            quoted=True,
        ),
        Line("beyond", "Beyond this test set", f"{level}, for data drawn as this was.", sampled.beyond),
    ]


def sensitivity(figures: Accuracies) -> Chart:
    excluded = any(each.kind is Kind.WITH_EXCLUDED for each in figures.sensitivity)
    note = f"The study's own rule and its adjudicators{', without the excluded readers' * excluded}."
    lines = [Line("declared", "As declared", note, figures.accuracy.narrowest, quoted=True)]
    lines += [_line(each, *VARIANTS[each.kind]) for each in figures.sensitivity if each.kind in VARIANTS]
    if without := _without_readers(figures):
        note = "The lowest and the highest, over all readers. An item's other reads decide, however few."
        moved = max(each.moved for each in without)
        lines.append(
            Line(
                "without-any",
                "Leaving one reader out",
                note,
                _hull([each.accuracy for each in without]),
                moved,
            )
        )
    return _chart(lines)


def by_reader(figures: Accuracies) -> Chart | None:
    lines = [_line(each, f"Without {each.reader}", "") for each in _without_readers(figures)]
    return _chart(lines) if lines else None


def spread(figures: Accuracies) -> str:
    if not any(each.moved for each in figures.sensitivity):
        return "No case changes its state under any of these."
    widest = _hull([figures.accuracy, *(each.accuracy for each in figures.sensitivity)])
    return f"Under all of these, the figure stays within {span(widest)}."


def choice_name(classes: Sequence[str], choice: Hashable) -> str:
    if isinstance(choice, int):
        return classes[choice] if 0 <= choice < len(classes) else f"{choice} (no such class)"
    return "Unusable" if choice == UNUSABLE else "Cannot tell"


def matrix(confusion: Confusion, classes: Sequence[str]) -> Matrix:
    labels = confusion.commonest(MATRIX_LABELS)
    names = [choice_name(classes, label) for label in labels]
    rows = [[_cell(confusion, one, other) for other in labels] for one in labels]
    return Matrix(names, list(zip(names, rows, strict=True)), len(confusion.totals) - len(labels))


def _cell(confusion: Confusion, one: Hashable, other: Hashable) -> tuple[float, int]:
    weight = confusion.between(one, other)
    return weight, min(math.ceil(SHADES * weight / confusion.totals[one]), SHADES)


def _unjudged(figures: Accuracies) -> Range:
    holding = figures.unjudged / max(figures.accuracy.cases, 1)
    return Range(holding, holding)


def _without_readers(figures: Accuracies) -> list[Sensitivity]:
    return [each for each in figures.sensitivity if each.kind is Kind.WITHOUT_READER]


def _line(found: Sensitivity, title: str, note: str) -> Line:
    return Line(found.reader or found.kind, title, note, found.accuracy.narrowest, found.moved)


def _hull(found: Sequence[JudgedAccuracy]) -> Range:
    return Range(min(each.narrowest.low for each in found), max(each.narrowest.high for each in found))


def _chart(lines: list[Line]) -> Chart:
    """The axis covers only what the bars need, between round figures."""
    low, high = 100 * min(each.shares.low for each in lines), 100 * max(each.shares.high for each in lines)
    step = next(
        step
        for step in STEPS
        if math.ceil(high / step) - math.floor(low / step) < MOST_GAPS or step == STEPS[-1]
    )
    first, last = step * math.floor(low / step), step * math.ceil(high / step)
    if first == last:
        first, last = max(first - step, 0), min(last + step, 100)

    def at(percent: float) -> float:
        return round(100 * (percent - first) / (last - first), 2)

    bars = [Bar(line, at(100 * line.shares.low), at(100 * line.shares.high)) for line in lines]
    return Chart(bars, [(tick, at(tick)) for tick in range(first, last + 1, step)])
