"""What was done to a study, and by whom."""

from dataclasses import dataclass

from adjudication.models import Event, Study
from evalsite.campaigns.words.event_words import words_for


@dataclass(frozen=True)
class Entry:
    event: Event
    text: str
    by: str


def history_of(study: Study) -> list[Entry]:
    """Newest first."""
    return [
        Entry(event, words_for(event.kind, event.facts), event.by.username if event.by else "")
        for event in study.events.select_related("by").reverse()
    ]
