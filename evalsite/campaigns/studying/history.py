"""A study's events in words. They name readers only by pseudonym."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from adjudication import events
from adjudication.models import Event, Study
from evalsite.campaigns.wording import counted

WORDS = {
    events.REVISE: "Revised the instructions, making edition {edition}",
    events.EXCLUDE: "Excluded {reader} (items reopened: {reopened})",
    events.REINSTATE: "Reinstated {reader}",
    events.RETRAIN: "Let {reader} take the training again",
    events.LOCK: "Locked the study",
    events.UNLOCK: "Unlocked the study",
    "panel": "Changed the link or the limits of the panel",
    "export": "Exported {tasks} blinded tasks",
}


@dataclass(frozen=True)
class Entry:
    event: Event
    text: str
    by: str


def history_of(study: Study) -> list[Entry]:
    """Newest first."""
    return [
        Entry(event, _words(event), event.by.username if event.by else "")
        for event in study.events.select_related("by").reverse()
    ]


def _words(event: Event) -> str:
    if event.kind == "import":
        return _import(event.facts)
    return WORDS.get(event.kind, event.kind.capitalize()).format_map(defaultdict(str, event.facts))


def _import(facts: dict[str, Any]) -> str:
    if not facts["human"]:
        return f"Imported {counted(facts['rows'], 'label')} from a script or a model, which settle nothing"
    spoiled = ", ".join(facts["saw_siblings"])
    text = f"Imported {counted(facts['rows'], 'row')} collected elsewhere, with {facts['counted']:,} counted"
    return f"{text}. {spoiled} saw more than one item of a case" if spoiled else text
