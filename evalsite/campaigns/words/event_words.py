"""A study's events in words. They name readers only by pseudonym, and need no database."""

from collections import defaultdict
from typing import Any

from evalsite.campaigns.words.wording import counted

ORIGINS = {"team": "The team", "panel": "A panel, by its link", "elsewhere": "Another tool, imported"}
WORDS = {
    "revise": "Revised the instructions, making edition {edition}",
    "exclude": "Excluded {reader} (items reopened: {reopened})",
    "reinstate": "Reinstated {reader}",
    "retrain": "Let {reader} take the training again",
    "lock": "Locked the study",
    "unlock": "Unlocked the study",
    "panel": "Set the panel's terms",
    "panel-link": "Replaced the panel's link",
    "export": "Exported {tasks} blinded tasks",
}


def words_for(kind: str, facts: dict[str, Any]) -> str:
    if kind == "import":
        return _import(facts)
    return WORDS.get(kind, kind.capitalize()).format_map(defaultdict(str, facts))


def _import(facts: dict[str, Any]) -> str:
    if not facts["human"]:
        return f"Imported {counted(facts['rows'], 'label')} from a script or a model, which settle nothing"
    spoiled = ", ".join(facts["saw_siblings"])
    text = f"Imported {counted(facts['rows'], 'row')} collected elsewhere, with {facts['counted']:,} counted"
    return f"{text}. {spoiled} saw more than one item of a case" if spoiled else text
