"""The facts that a campaign's validity protocol is written from."""

import base64
import json
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from adjudication import events
from adjudication.models import Edition, Enrolment, Judgment, Medium, Purpose, Stimulus, Study
from adjudication.settling import Basis
from evalsite.campaigns.models import Campaign, Frame
from evalsite.campaigns.studying.findings.cautions import Conduct
from evalsite.campaigns.studying.findings.conduct import conduct_of
from evalsite.campaigns.studying.findings.loading import TEAM, frame_of
from evalsite.campaigns.studying.history import Entry, history_of

ORIGINS = {TEAM: "The team", "panel": "A panel, by its link", "elsewhere": "Another tool, imported"}


@dataclass(frozen=True)
class ShownExample:
    content: str
    """The text, or the picture as a data address, so that an exported page needs nothing else."""
    answer: str
    note: str


@dataclass(frozen=True)
class ShownEdition:
    edition: Edition
    examples: list[ShownExample]
    reads: int


@dataclass(frozen=True)
class Person:
    enrolment: Enrolment
    origin: str
    reads: int
    not_blind: int


@dataclass(frozen=True)
class Record:
    study: Study
    conduct: Conduct
    editions: list[ShownEdition]
    people: list[Person]
    items: dict[str, int]
    rulings: int
    frame: Frame | None
    exclusions: list[Entry]
    """With the reinstatements."""
    events: list[Entry]


def record_of(campaign: Campaign, study: Study) -> Record:
    happened = history_of(study)[::-1]
    return Record(
        study=study,
        conduct=conduct_of(campaign, study),
        editions=_editions(study),
        people=_people(study),
        items=study.items.aggregate(
            questions=Count("pk", filter=Q(purpose=Purpose.QUESTION)),
            known=Count("pk", filter=Q(purpose=Purpose.CONTROL, expected__isnull=False)),
            decoys=Count("pk", filter=Q(purpose=Purpose.CONTROL, expected__isnull=True)),
            training=Count("pk", filter=Q(purpose=Purpose.TRAINING)),
        ),
        rulings=study.items.filter(resolutions__basis=Basis.ADJUDICATED).distinct().count(),
        frame=frame_of(campaign),
        exclusions=[entry for entry in happened if entry.event.kind in (events.EXCLUDE, events.REINSTATE)],
        events=happened,
    )


def _reads(study: Study) -> QuerySet[Judgment]:
    return Judgment.objects.filter(item__study=study).exclude(item__purpose=Purpose.TRAINING).order_by()


def _editions(study: Study) -> list[ShownEdition]:
    reads = dict(_reads(study).values_list("edition").annotate(Count("pk")))
    return [
        ShownEdition(edition, [_example(study, each) for each in edition.examples], reads.get(edition.pk, 0))
        for edition in study.editions.all()
    ]


def _example(study: Study, example: dict[str, Any]) -> ShownExample:
    content = bytes(Stimulus.objects.get(pk=example["stimulus"]).content)
    is_text = study.medium == Medium.TEXT
    shown = json.loads(content) if is_text else f"data:image/png;base64,{base64.b64encode(content).decode()}"
    return ShownExample(shown, study.classes[example["answer"]], example["note"])


def _people(study: Study) -> list[Person]:
    groups = (
        _reads(study)
        .values_list("reader")
        .annotate(reads=Count("pk"), not_blind=Count("pk", filter=Q(blind=False)))
    )
    counts = {reader: (reads, not_blind) for reader, reads, not_blind in groups}
    origins = dict(study.enrolments.values_list("pk", "reader__outsider__origin"))
    return [
        Person(each, ORIGINS[origins.get(each.pk) or TEAM], *counts.get(each.reader_id, (0, 0)))
        for each in study.enrolments.all()
    ]
