"""The rows of a report's tables."""

from collections import Counter
from dataclasses import dataclass

from evalsite.audit.reporting import plots
from evalsite.campaigns.deriving.counts import Document, accuracy_of
from evalsite.campaigns.showing.charts import FUNNEL_STEPS, LEFT_TO_RIGHT
from evalsite.campaigns.words.wording import floor_and_ceiling, name_among, range_of
from solver.outcomes import TITLES
from solver.states import MEANINGS, State

MOST_CLASSES = 20
BINS = 10


@dataclass(frozen=True)
class Classes:
    states: list[State]
    rows: list[Document]
    spread: plots.Plot | None
    """Only if there are too many classes to list."""
    bins: list[int]


def states_in(document: Document) -> list[State]:
    return [
        state for state in LEFT_TO_RIGHT if document["states"][state] or document["frozen"]["states"][state]
    ]


def states(document: Document) -> list[Document]:
    now, frozen = document["states"], document["frozen"]["states"]
    return [
        {"state": state, "count": now[state], "frozen": frozen[state], "meaning": MEANINGS[state]}
        for state in states_in(document)
    ]


def not_right(document: Document) -> list[tuple[State, int]]:
    """Under a narrow failure event, a rejection rule or random stages, such a case need not be a clean failure."""
    scored = State.CERTIFIED, State.UNBROKEN, State.CONTESTED, State.BROKEN
    counts = [(state, document["states"][state] - document["correct"][state]) for state in scored]
    return [(state, count) for state, count in counts if count]


def standing(counts: Document) -> Document:
    accuracy = accuracy_of(counts)
    floor, ceiling = floor_and_ceiling(accuracy)
    return {
        "segments": plots.state_bar(counts),
        "range": range_of(accuracy),
        "floor": plots.Tick(floor, round(100 * accuracy.share(accuracy.floor), 3)),
        "ceiling": plots.Tick(ceiling, round(100 * accuracy.share(accuracy.ceiling), 3)),
    }


def classes(document: Document) -> Classes:
    """Of many classes, those with the lowest ceilings."""
    every, columns = document["by_class"], [state for state in LEFT_TO_RIGHT if document["states"][state]]
    is_many = len(every) > MOST_CLASSES
    shown = sorted(every, key=_weakest_first)[:MOST_CLASSES] if is_many else every
    rows = [
        each
        | standing(each)
        | {"name": name_among(document["classes"], each["label"])}
        | {"cells": [(state, each["states"].get(state, 0)) for state in columns]}
        for each in shown
    ]
    tally = Counter(min(BINS * accuracy_of(each).ceiling // each["cases"], BINS - 1) for each in every)
    bins = [tally[number] for number in range(BINS)]
    return Classes(columns, rows, _histogram(bins) if is_many else None, bins)


def funnel(document: Document) -> list[Document]:
    candidates, cases = document["funnel"], document["funnel"]["cases"]
    hidden = {
        "assumed": not candidates["assumed"],
        "judged": candidates["assumed"] and not candidates["judged"],
    }
    return [
        {
            "step": step,
            "title": title,
            "meaning": meaning,
            "candidates": candidates[step],
            "cases": cases[step],
        }
        | {"width": plots.bar_width(candidates[step], candidates["generated"])}
        | {"cases_width": plots.bar_width(cases[step], cases["generated"])}
        for step, (title, meaning) in FUNNEL_STEPS.items()
        if not hidden.get(step)
    ]


def outcomes(document: Document) -> list[Document]:
    counts = document["outcomes"]
    rows = [
        {"outcome": outcome, "title": title, "originals": counts["originals"][outcome]}
        | counts["feasible"][outcome]
        for outcome, title in TITLES.items()
    ]
    return [row for row in rows if row["originals"] or row["candidates"]]


def costs(document: Document) -> list[Document]:
    cost = document["cost"]
    rows = [
        {"title": line["method"], **line["search"]}
        | {name: line[name] for name in ("method", "cases", "seconds")}
        for line in cost["by_method"]
    ]
    others = {"validation": "the referee", "diagnostics": "diagnostics", "sweeps": "sweeps"}
    rows += [{"title": title, **cost[key]} for key, title in others.items() if any(cost[key].values())]
    most = max((row["forward"] + row["backward"] for row in rows), default=0)
    return [row | {"width": plots.bar_width(row["forward"] + row["backward"], most)} for row in rows]


def _weakest_first(counts: Document) -> tuple[float, float, int]:
    accuracy = accuracy_of(counts)
    return accuracy.share(accuracy.ceiling), accuracy.share(accuracy.uncontested_ceiling), -accuracy.cases


def _histogram(bins: list[int]) -> plots.Plot:
    x = plots.across("Ceiling of the class's robust accuracy", 0, 100, gaps=5, unit="%")
    y, width = plots.upright("Classes", max(bins), unit=""), 100 / BINS
    boxes = [
        plots.box(x, y, (number * width + 0.3, (number + 1) * width - 0.3), (0, count), State.UNBROKEN)
        for number, count in enumerate(bins)
    ]
    return plots.Plot(x, y, boxes, [])
