"""The people, reads and time that a study's design would take, and the interval to expect from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from adjudication.models import Medium
from adjudication.needs import Needs, needs
from evalsite.campaigns.deriving.study.designs import design_of
from evalsite.campaigns.models import Campaign, Role
from evalsite.campaigns.setup.fields.controls import id_of
from solver.statistics.sampling import expected_width
from solver.validity.spec import ValiditySpec

CONTESTED_SHARES = (0.1, 0.3, 0.6)
OPEN_SHARE = 0.1
ITEMS_OF_A_CASE = 2
"""A candidate and the original."""
SECONDS_FOR_A_READ = {Medium.IMAGE: 3, Medium.TEXT: 10}


@dataclass(frozen=True)
class Guess:
    contested: int
    needs: Needs
    time: str
    points: float
    """The interval's width, in percentage points."""


@dataclass(frozen=True)
class WayOut:
    text: str
    anchor: str
    people: int


@dataclass(frozen=True)
class Forecast:
    spec: ValiditySpec
    cases: int
    needs: Needs
    """For one case, which takes as many people as any number do."""
    readers: int
    adjudicators: int
    guesses: list[Guess]
    ways_out: list[WayOut]
    seconds: int
    open_share: float = OPEN_SHARE


def forecast_of(draft: Campaign, spec: ValiditySpec, cases: int) -> Forecast:
    seconds = SECONDS_FOR_A_READ[draft.medium]
    guessed = sorted({math.ceil(round(share * cases, 6)) for share in CONTESTED_SHARES})
    return Forecast(
        spec,
        cases,
        _needs(spec, 1),
        draft.memberships.filter(role=Role.READER).count(),
        draft.memberships.filter(role=Role.ADJUDICATOR).count(),
        [_guess(spec, cases, contested, seconds) for contested in guessed],
        list(_ways_out(spec)),
        seconds,
    )


def _needs(spec: ValiditySpec, read_cases: int) -> Needs:
    return needs(design_of(spec), ITEMS_OF_A_CASE * read_cases, ITEMS_OF_A_CASE, spec.training)


def _guess(spec: ValiditySpec, cases: int, contested: int, seconds: int) -> Guess:
    drawn = min(spec.judged_cases or contested, contested)
    wanted = _needs(spec, drawn + min(spec.sampled_cases, cases))
    width = expected_width(
        cases, contested, drawn, open_share=math.ceil(round(OPEN_SHARE * drawn, 6)) / drawn
    )
    return Guess(
        contested, wanted, _roughly(seconds * (wanted.least_reads + wanted.most_reads) / 2), 100 * width
    )


def _roughly(seconds: float) -> str:
    return f"{math.ceil(seconds / 60)} min" if seconds < 90 * 60 else f"{seconds / 3600:,.1f} h"


def _ways_out(spec: ValiditySpec) -> Iterator[WayOut]:
    ways: list[tuple[str, dict[str, Any]]] = [
        ("use paired comparison", {"mode": "paired"}),
        ("have one reader for each item", {"reads": 1}),
    ]
    for text, change in ways:
        people = _needs(spec.model_copy(update=change), 1).least_people
        if people < _needs(spec, 1).least_people:
            yield WayOut(text, id_of(f"validity.{next(iter(change))}"), people)
