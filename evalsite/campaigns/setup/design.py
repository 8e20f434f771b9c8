"""The fields of a study's design, and the wording of their choices."""

from dataclasses import replace
from typing import Any

from django.http import QueryDict

from adjudication.design import Mode, Rule
from adjudication.models import Medium
from adjudication.studies import DEFAULT_INSTRUCTIONS
from evalsite.campaigns.setup import steps
from evalsite.campaigns.setup.fields import Entry, Slot, value_at
from evalsite.campaigns.setup.fields.controls import Control, Paragraphs, Text, typed

EXAMPLES, INSTRUCTIONS = "validity.examples", "validity.instructions"
CARDS: dict[str, dict[str, tuple[str, str]]] = {
    "validity.mode": {
        Mode.BLIND: (
            "Blind identification",
            "The changed input alone. The strongest evidence. Nobody sees two versions of a case, so it takes "
            "more people.",
        ),
        Mode.PAIRED: (
            "Paired comparison",
            "The changed input beside its original. Suits small teams and text. The report says that readers "
            "saw the original.",
        ),
    },
    "validity.disagreement": {
        Rule.THIRD_READ: ("One more blind read", "With no majority, another reader gets the item, unaware."),
        Rule.MAJORITY: ("Majority", "More than half must agree. Best with an odd number of readers."),
        Rule.UNANIMITY: ("Unanimity", "All must agree. The strictest, and it leaves the most uncertain."),
    },
}
UNUSABLE_NAMES = {"invalid": "The failure does not count", "uncertain": "The case stays contested"}
PLACEHOLDERS = {"validity.expertise": "None", "validity.judged_cases": "All of them"}


class Examples(Control):
    """Examples from the data, in order. Its buttons post `<place>:add` or `<place>:remove` with the form."""

    template = "examples"

    def read(self, posted: QueryDict, place: str) -> Any:
        named = dict.fromkeys([*posted.getlist(place), typed(posted, f"{place}:add")])
        kept = [index for index in named if index not in ("", typed(posted, f"{place}:remove"))]
        number = Text(numeric=True)
        return [
            {"case": number.parse(each), "note": typed(posted, f"{place}:note:{each}")} for each in kept
        ] or None

    def fill(self, slot: Slot, value: Any) -> None:
        """The page draws them from the data."""


def entries() -> list[Entry]:
    own = {EXAMPLES: Examples(), INSTRUCTIONS: Paragraphs()}
    return [
        replace(each, control=own.get(each.place, each.control)) for each in steps.entries(steps.Step.STUDY)
    ]


def read(posted: QueryDict) -> dict[str, Any]:
    return {entry.place: entry.read(posted) for entry in entries()}


def slots(document: dict[str, Any], medium: Medium) -> dict[str, Slot]:
    """By key within the validity section."""
    shown = {entry.place: entry.show(value_at(document, entry.place)) for entry in entries()}
    for place, cards in CARDS.items():
        _as_cards(shown[place], cards)
    for place, text in (PLACEHOLDERS | {INSTRUCTIONS: DEFAULT_INSTRUCTIONS[medium]}).items():
        shown[place].placeholder = text
    shown["validity.mode"].help = ""
    shown[INSTRUCTIONS].help = (
        "Leave it empty to use the text shown. Say nothing of the model or the changes: readers should not know "
        "what is being tested. You can revise it after launch."
    )
    unusable = shown["validity.unusable"]
    unusable.options = [replace(each, title=UNUSABLE_NAMES[each.value]) for each in unusable.options]
    return {place.removeprefix("validity."): slot for place, slot in shown.items()}


def _as_cards(slot: Slot, cards: dict[str, tuple[str, str]]) -> None:
    slot.template = "cards"
    slot.options = [
        replace(each, title=cards[each.value][0], help=cards[each.value][1]) for each in slot.options
    ]
