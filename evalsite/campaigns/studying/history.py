"""A study's events in words. They name readers only by pseudonym."""

from collections import defaultdict
from dataclasses import dataclass

from adjudication import events
from adjudication.models import Event, Study

WORDS = {
    events.REVISE: "Revised the instructions, making version {edition}",
    events.EXCLUDE: "Excluded {reader} (items reopened: {reopened})",
    events.REINSTATE: "Reinstated {reader}",
    events.RETRAIN: "Let {reader} take the training again",
    events.LOCK: "Locked the study",
    events.UNLOCK: "Unlocked the study",
    "panel": "Changed the link or the limits of the panel",
    "export": "Exported {tasks} blinded tasks",
    "import": "Imported {rows} judgments, of which {counted} count",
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
    return WORDS.get(event.kind, event.kind.capitalize()).format_map(defaultdict(str, event.facts))
