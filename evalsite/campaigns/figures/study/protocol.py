"""The facts that a campaign's validity protocol is written from, as plain data."""

import base64
import json
from dataclasses import asdict
from typing import Any

from django.db.models import Count, Q, QuerySet

from adjudication import events
from adjudication.models import Edition, Event, Judgment, Medium, Purpose, Stimulus, Study
from adjudication.settling import Basis
from evalsite.campaigns.figures.study.history import Entry, history_of
from evalsite.campaigns.figures.study.loading import TEAM, frame_of
from evalsite.campaigns.models import Campaign, Frame
from evalsite.campaigns.words.event_words import ORIGINS


def record_of(campaign: Campaign, study: Study) -> dict[str, Any]:
    happened, frame = history_of(study)[::-1], frame_of(campaign)
    return {
        "study": {"medium": study.medium, "locked": study.locked, **asdict(study.design)},
        "editions": _editions(study),
        "people": _people(study),
        "offered": study.items.aggregate(
            questions=Count("pk", filter=Q(purpose=Purpose.QUESTION)),
            known=Count("pk", filter=Q(purpose=Purpose.CONTROL, expected__isnull=False)),
            decoys=Count("pk", filter=Q(purpose=Purpose.CONTROL, expected__isnull=True)),
            training=Count("pk", filter=Q(purpose=Purpose.TRAINING)),
        ),
        "rulings": study.items.filter(resolutions__basis=Basis.ADJUDICATED).distinct().count(),
        "frame": frame and _dated(frame, "cases", "contested", "drawn", "sha256"),
        "exclusions": [
            _event(each) for each in happened if each.event.kind in (events.EXCLUDE, events.REINSTATE)
        ],
        "events": [_event(each) for each in happened],
    }


def _dated(row: Edition | Event | Frame, *names: str) -> dict[str, Any]:
    return {"created": row.created.isoformat(timespec="seconds")} | {
        name: getattr(row, name) for name in names
    }


def _event(entry: Entry) -> dict[str, Any]:
    return _dated(entry.event, "amendment", "reason") | {"text": entry.text}


def _reads(study: Study) -> QuerySet[Judgment]:
    return Judgment.objects.filter(item__study=study).exclude(item__purpose=Purpose.TRAINING).order_by()


def _editions(study: Study) -> list[dict[str, Any]]:
    reads = dict(_reads(study).values_list("edition").annotate(Count("pk")))
    return [
        _dated(edition, "number", "instructions", "expertise", "sha256")
        | {
            "examples": [_example(study, each) for each in edition.examples],
            "reads": reads.get(edition.pk, 0),
        }
        for edition in study.editions.all()
    ]


def _example(study: Study, example: dict[str, Any]) -> dict[str, Any]:
    """Its content is the text, or the picture in base64, so that an exported page needs nothing else."""
    content = bytes(Stimulus.objects.get(pk=example["stimulus"]).content)
    shown = json.loads(content) if study.medium == Medium.TEXT else base64.b64encode(content).decode()
    return {"content": shown, "answer": study.classes[example["answer"]], "note": example["note"]}


def _people(study: Study) -> list[dict[str, Any]]:
    groups = (
        _reads(study)
        .values_list("reader")
        .annotate(reads=Count("pk"), not_blind=Count("pk", filter=Q(blind=False)))
    )
    counts = {reader: {"reads": reads, "not_blind": not_blind} for reader, reads, not_blind in groups}
    origins = dict(study.enrolments.values_list("pk", "reader__outsider__origin"))
    return [
        {name: getattr(each, name) for name in ("pseudonym", "adjudicator", "qualified", "excluded")}
        | {"origin": ORIGINS[origins.get(each.pk) or TEAM]}
        | counts.get(each.reader_id, {"reads": 0, "not_blind": 0})
        for each in study.enrolments.all()
    ]
