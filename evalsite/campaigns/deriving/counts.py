"""A report's counts of cases, all from one grouping of them."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from solver.evidence import CleanOutcome
from solver.states import State
from solver.statistics.accuracy import RobustAccuracy, robust_accuracy

Document = dict[str, Any]


class Group(NamedTuple):
    """Cases that are alike to a report. The fields are a case's own."""

    label: int
    state: str
    frozen_state: str
    clean_outcome: str
    solver_attested: bool
    awaits: str

    @classmethod
    def of(cls, case: Any) -> Self:
        return cls(*(getattr(case, name) for name in cls._fields))


def case_counts(groups: Mapping[Group, int], amended: bool) -> Document:
    certified = {group: count for group, count in groups.items() if group.state == State.CERTIFIED}
    return {
        **_standing(groups, "state"),
        "frozen": _standing(groups, "frozen_state" if amended else "state"),
        "solver_attested": _totals(certified, "solver_attested")[True],
        "awaiting_regeneration": _totals(groups, "awaits")["regeneration"],
        "rejected_originals": _totals(groups, "clean_outcome")[CleanOutcome.REJECTED],
        "by_class": _by_class(groups),
    }


def accuracy_of(standing: Document) -> RobustAccuracy:
    """Of the whole document, its `frozen` part, or one class."""
    correct = {State(state): count for state, count in standing["correct"].items()}
    return robust_accuracy(standing["cases"], correct, standing["unscored"])


def _standing(groups: Mapping[Group, int], field: str) -> Document:
    states = _totals(groups, field)
    right = {group: count for group, count in groups.items() if group.clean_outcome == CleanOutcome.CORRECT}
    correct = _totals(right, field)
    return {
        "cases": states.total(),
        "states": {state.value: states[state] for state in State},
        "correct": {state.value: correct[state] for state in State},
        "unscored": sum(count for group, count in groups.items() if not group.clean_outcome),
    }


def _by_class(groups: Mapping[Group, int]) -> list[Document]:
    classes: dict[int, dict[Group, int]] = defaultdict(dict)
    for group, count in groups.items():
        classes[group.label][group] = count
    return [
        {"label": label, **_without_zeros(_standing(classes[label], "state"))} for label in sorted(classes)
    ]


def _without_zeros(standing: Document) -> Document:
    return standing | {
        key: {state: count for state, count in standing[key].items() if count}
        for key in ("states", "correct")
    }


def _totals(groups: Mapping[Group, int], field: str) -> Counter[Any]:
    totals: Counter[Any] = Counter()
    for group, count in groups.items():
        totals[getattr(group, field)] += count
    return totals
