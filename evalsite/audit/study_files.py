"""What goes into a bundle's `study/` folder. Readers appear only under their pseudonyms."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from django.db.models import Q

from adjudication.models import Medium, Stimulus, Study
from evalsite.audit import study_format as layout
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.studying.findings.loading import Tables, frame_of

STIMULI_AT_ONCE = 50
JUDGMENT_FIELDS = (
    *layout.HASHES,
    "classes_sha256",
    "mode",
    "edition__number",
    "instructions_sha256",
    "time_taken",
    "created",
    "comment",
)


def tables(campaign: Campaign, study: Study) -> Iterator[tuple[layout.Table, Iterator[dict[str, Any]]]]:
    source = Tables(campaign, study)
    streams = {
        layout.READERS: source.readers("active", "briefed"),
        layout.ITEMS: source.items("source", "artifact_sha256", "stimulus", "reference"),
        layout.JUDGMENTS: source.judgments(*JUDGMENT_FIELDS),
        layout.RESOLUTIONS: source.resolutions("created", "reason"),
        layout.CASES: source.cases("source"),
        layout.CANDIDATES: source.candidates("fails_as_shown"),
    }
    for table, rows in streams.items():
        yield table, map(partial(layout.cells_of, table.columns), rows)


def description(campaign: Campaign, study: Study) -> dict[str, Any]:
    frame = frame_of(campaign)
    return {
        "format": layout.FORMAT,
        "title": study.title,
        "medium": study.medium,
        "classes": study.classes,
        "classes_sha256": study.classes_sha256,
        "design": asdict(study.design),
        "unusable": campaign.protocol.validity.unusable,
        "locked": study.locked,
        "frame_sha256": frame.sha256 if frame else None,
        "editions": _editions(study),
        "events": _events(study),
    }


def stimuli(study: Study) -> Iterator[tuple[str, bytes]]:
    """The name and the content of every file that readers were sent, or could be."""
    examples = {example["stimulus"] for edition in study.editions.all() for example in edition.examples}
    shown = (
        Q(pk__in=study.items.values("stimulus"))
        | Q(pk__in=study.items.values("reference"))
        | Q(pk__in=examples)
    )
    suffix = ".json" if study.medium == Medium.TEXT else ".png"
    for sha256, content in (
        Stimulus.objects.filter(shown).values_list("pk", "content").iterator(STIMULI_AT_ONCE)
    ):
        yield f"stimuli/{sha256}{suffix}", bytes(content)


def _editions(study: Study) -> list[dict[str, Any]]:
    fields = "number", "instructions", "expertise", "examples", "sha256"
    return [
        {name: getattr(edition, name) for name in fields} | {"at": edition.created.isoformat()}
        for edition in study.editions.all()
    ]


def _events(study: Study) -> list[dict[str, Any]]:
    """Who acted is left to the campaign's log: here it could tie a name to a pseudonym."""
    fields = "kind", "reason", "facts", "amendment"
    return [
        {name: getattr(event, name) for name in fields} | {"at": event.created.isoformat()}
        for event in study.events.all()
    ]
