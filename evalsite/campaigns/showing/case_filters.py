"""The gallery's filters: what each means, and which cases a query string selects."""

import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Self

from django.db.models import Q, QuerySet
from django.http import QueryDict

from evalsite.campaigns.figures import funnels
from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import (
    Attempt,
    Awaits,
    Campaign,
    Candidate,
    Case,
    NoteKind,
    ReadAs,
    SampledCase,
)
from evalsite.campaigns.showing.gallery_query import PARAMETERS, gallery_query
from evalsite.campaigns.words import wording
from solver.outcomes import TITLES
from solver.states import State

BY_INTEREST = (
    State.CONFLICT,
    State.ERROR,
    State.BROKEN,
    State.CONTESTED,
    State.CLEAN_FAILURE,
    State.UNBROKEN,
    State.CERTIFIED,
    State.PENDING,
)
STATES = {state.value: wording.state_name(state) for state in BY_INTEREST}
OUTCOMES = {outcome.value: title for outcome, title in TITLES.items()}
CLEAN = {"correct": "Correct", "wrong": "Wrong", "rejected": "Rejected", "unscored": "Not scored"}
ATTESTED = {"yes": "Yes", "no": "No"}
AWAITS = {
    Awaits.READERS.value: "Readers of a witness",
    Awaits.ORIGINAL.value: "Readers of the original",
    Awaits.MISREAD.value: "Nothing: the original was misread",
    Awaits.REGENERATION.value: "More failures to be saved",
    Awaits.DRAW.value: "The draw of cases to judge",
    Awaits.UNDRAWN.value: "Nothing: it was not drawn",
    Awaits.NOTHING.value: "Nothing",
}
STEPS = {
    "searched": "Searched",
    "generated": "Generated",
    "feasible": "Feasible",
    "judged": "Judged",
    "assumed": "Assumed",
    "label_preserving": "Label-preserving",
    "failing": "Label-preserving and failing",
    "feasible_failing": "Feasible and failing",
    "unknown": "None label-preserving, some unjudged",
}
READINGS = {
    ReadAs.LABEL.value: "Its label",
    ReadAs.OTHER.value: "Another class",
    ReadAs.UNUSABLE.value: "Unusable",
    ReadAs.UNCERTAIN.value: "Uncertain",
    "unread": "Not read",
}
REVIEW = {
    "flagged": "Flagged",
    "commented": "Commented on",
    "reviewed": "Marked as reviewed",
    "unreviewed": "Not marked as reviewed",
    "rechecked": "Rechecked",
    "disagreed": "A recheck disagreed",
}
SORTS = {
    "interest": "State",
    "index": "Case number",
    "distance": "Smallest change",
    "-distance": "Largest change",
    "label": "Class",
}
RANGE = re.compile(r"(\d{1,9})(?::(\d{1,9}))?", re.ASCII)
MOST_TERMS = 400
"""SQLite refuses a condition that is nested a thousand deep."""


@dataclass(frozen=True)
class Filter:
    title: str
    condition: Callable[[str], Q]
    """Raises ValueError for a value that means nothing."""
    choices: Mapping[str, str] | None = None
    """If there are any, several may be given with commas between them."""
    most: int = MOST_TERMS

    def values_in(self, given: list[str]) -> list[str]:
        values = [part for each in given for part in each.split(",")] if self.choices is not None else given
        return list(dict.fromkeys(filter(None, values)))

    def understands(self, value: str) -> bool:
        if self.choices is not None:
            return value in self.choices
        try:
            self.condition(value)
        except ValueError:
            return False
        return "\x00" not in value

    def in_words(self, values: list[str]) -> str:
        return " or ".join((self.choices or {}).get(value, value) for value in values)


@dataclass(frozen=True)
class Selection:
    """A campaign's cases that meet some filters, in some order."""

    campaign: Campaign
    filters: dict[str, Filter]
    chosen: dict[str, list[str]] = field(default_factory=dict)
    sort: str | None = None
    ignored: list[str] = field(default_factory=list)
    """The parts of the query that meant nothing, as they were given."""

    @classmethod
    def of(cls, campaign: Campaign, query: QueryDict) -> Self:
        filters, ignored = _filters(campaign), []
        chosen: dict[str, list[str]] = {}
        for name, each in filters.items():
            for value in each.values_in(query.getlist(name)):
                if each.understands(value) and len(chosen.get(name, [])) < each.most:
                    chosen.setdefault(name, []).append(value)
                else:
                    ignored.append(f"{name}={value}")
        return cls(
            campaign, filters, chosen, query.get("sort") if query.get("sort") in SORTS else None, ignored
        )

    def cases(self) -> QuerySet[Case]:
        conditions = [
            reduce(operator.or_, map(self.filters[name].condition, values))
            for name, values in self.chosen.items()
        ]
        return self.campaign.cases.filter(*conditions)

    def query(self, **changes: str | int | None) -> str:
        return gallery_query(**{**self.chosen, "sort": self.sort, **changes})

    def in_words(self) -> dict[str, str]:
        """By the name of each filter in use."""
        used = [(name, self.filters[name]) for name in PARAMETERS if name in self.chosen]
        return {name: f"{each.title}: {each.in_words(self.chosen[name])}" for name, each in used}


def _filters(campaign: Campaign) -> dict[str, Filter]:
    classes = {str(index): name for index, name in enumerate(campaign.class_names)}
    samples = _samples(campaign)
    return {
        "state": Filter("State", lambda value: Q(state=value), STATES),
        "label": Filter("True class", lambda value: Q(label=int(value)), classes),
        "frozen": Filter("State before amendments", lambda value: Q(frozen_state=value), STATES),
        "clean": Filter("Answer when untouched", lambda value: Q(clean_outcome=_stored(value)), CLEAN),
        "basis": Filter("Settled by", lambda value: Q(basis=value)),
        "method": Filter("Tried by", lambda value: _having(Attempt.objects.filter(method=value))),
        "attested": Filter("Solver-attested", lambda value: Q(solver_attested=value == "yes"), ATTESTED),
        "awaits": Filter("Waiting for", lambda value: Q(awaits=value), AWAITS),
        "step": Filter("Step of the funnel", funnels.reaching, STEPS),
        "outcome": Filter("A candidate's outcome", lambda value: _outcome(value, feasible=True), OUTCOMES),
        "outside": Filter(
            "Outcome outside the threat", lambda value: _outcome(value, feasible=False), OUTCOMES
        ),
        "original": Filter("The original's outcome", lambda value: Q(outcome=value), OUTCOMES),
        "read_as": Filter("Original read as", lambda value: Q(read_as=_stored(value)), READINGS),
        "review": Filter("Review", lambda value: _review(campaign, value), REVIEW),
        "sample": Filter(
            "Review sample",
            lambda value: _having(SampledCase.objects.filter(entry=samples[value])),
            {number: number for number in samples},
        ),
        "distance_min": Filter("Distance above", lambda value: Q(witness__distance__gt=_number(value))),
        "distance_max": Filter("Distance at most", lambda value: Q(witness__distance__lte=_number(value))),
        "cases": Filter("Case numbers", _listed, most=1),
    }


def _samples(campaign: Campaign) -> dict[str, int]:
    """The log entry that drew each, by its number."""
    entries = campaign.log.filter(event=review_log.SAMPLE).values_list("pk", flat=True)
    return {str(number): pk for number, pk in enumerate(entries, start=1)}


def _stored(value: str) -> str:
    return "" if value in ("unscored", "unread") else value


def _having(rows: QuerySet) -> Q:
    return Q(pk__in=rows.values("case"))


def _outcome(outcome: str, *, feasible: bool) -> Q:
    return _having(Candidate.objects.filter(feasible=feasible, assessment__outcome=outcome))


def _review(campaign: Campaign, value: str) -> Q:
    if value == "unreviewed":
        return ~_review(campaign, "reviewed")
    notes = {
        "flagged": review_log.open_flags(campaign),
        "commented": review_log.notes_of(campaign, NoteKind.COMMENT),
        "reviewed": review_log.notes_of(campaign, NoteKind.REVIEWED),
        "rechecked": review_log.notes_of(campaign, *review_log.RECHECKED),
        "disagreed": review_log.alarms(campaign),
    }
    return _having(notes[value])


def _number(value: str) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(value)
    return number


def _listed(value: str) -> Q:
    """Indexes and half-open ranges, as in a campaign file."""
    parts = [RANGE.fullmatch(part.strip()) for part in value.split(",")]
    if None in parts or len(parts) > MOST_TERMS:
        raise ValueError(value)
    bounds = [(int(part[1]), int(part[2] or int(part[1]) + 1)) for part in parts if part]
    return reduce(operator.or_, (Q(index__range=(start, stop - 1)) for start, stop in bounds))
