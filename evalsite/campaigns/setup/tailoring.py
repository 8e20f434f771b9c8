"""Fitting the second step's generated fields to the system and the threat, and wording their choices."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.http import QueryDict

from evalsite.campaigns.setup.fields import Option, Slot, Ticks, find, value_at
from evalsite.campaigns.setup.fields.controls import titled
from solver.access import Access
from solver.system import STAGES, RandomStage
from solver.threats import THREATS, Threat
from solver.threats.ball import Ball
from solver.threats.provable import Provable

METHODS = "search.methods"
METHOD_NAMES = {
    "attack": ("Adaptive attack", "Searches for failures, with attacks chosen to suit this system."),
    "verify": ("Proof", "Tries to prove that no allowed change makes the system fail."),
    "baseline": (
        "Generic attack suite",
        "Takes no account of the defence. Shows what a routine test would miss.",
    ),
    "grid": ("Grid", "Tries every combination of the transforms' steps."),
    "random": ("Random search", "Tries settings drawn at random from the ranges, and keeps the worst."),
    "refine": ("Refinement", "Searches near the best settings so far, for the mildest change that fails."),
    "greedy": (
        "Greedy search",
        "Edits the words that matter most, then undoes the edits that are not needed.",
    ),
}
ACCESS_NAMES = {"gradients": "Gradients (white box)", "scores": "Scores only", "labels": "Answers only"}
NORM_NAMES = {"linf": "L-infinity"}
CHOICE_NAMES = {
    "threat.norm": NORM_NAMES,
    "threat.within.norm": NORM_NAMES,
    "threat.encoding": {"uint8": "8 bits (uint8)", "float32": "Exact values (float32)"},
    "threat.access": ACCESS_NAMES,
    "claim.access": ACCESS_NAMES,
    "failure.rejection": {"safe": "Safe: the attack was caught", "failure": "A failure: service was denied"},
}
RANDOM_ONLY = (
    "failure.probability",
    "failure.draws",
    "failure.confidence",
    "search.selection_draws",
    "search.screening_draws",
)
PROVABLE_ONLY = ("search.objective", "search.tightening")
NEEDS_METHOD = {
    "search.keep": {"grid", "greedy"},
    "search.sample": {"grid", "greedy"},
    "search.screening_draws": {"grid"},
    "search.worst_of": {"random"},
    "search.refinements": {"refine"},
    "search.max_passes": {"attack"},
    "search.diagnostics": {"attack"},
}
NOT_FOR_TEXT = ("threat.encoding", "claim.epsilon")
DEPENDENTS = {
    "threat": "#methods-fields,#validity-fields,#expert-fields",
    "threat.access": "#methods-fields",
    "threat.transforms": "#methods-fields",
}


def is_random(document: dict[str, Any]) -> bool:
    """Known from the stages' kinds alone, so their settings may be half typed."""
    kinds = [stage["kind"] for stage in value_at(document, "system.stages") or ()]
    return any(issubclass(STAGES[kind], RandomStage) for kind in kinds if kind in STAGES)


def tailor(slots: list[Slot], document: dict[str, Any]) -> None:
    for place in _without_bearing(document):
        if slot := find(slots, place):
            slot.is_hidden = True
    for place, names in CHOICE_NAMES.items():
        if slot := find(slots, place):
            slot.options = [replace(each, title=names.get(each.value, each.title)) for each in slot.options]
    for place, selectors in DEPENDENTS.items():
        if slot := find(slots, place):
            slot.refreshes = selectors
    if slot := find(slots, "claim.family"):
        _offer_claimed_families(slot, document)
    if _is_text(document) and (slot := find(slots, "threat.access")):
        offer_only(slot, lambda access: access != Access.GRADIENTS)


def _offer_claimed_families(slot: Slot, document: dict[str, Any]) -> None:
    """Any other family needs settings, which only a campaign file or a clone brings."""
    chosen = slot.text
    balls = [] if _is_text(document) else [name for name in THREATS if issubclass(THREATS[name], Ball)]
    slot.template = "choice"
    slot.options = [Option("", "This campaign's threat", not chosen)] + [
        Option(name, _claimed_title(name, document), name == chosen)
        for name in THREATS
        if name in (*balls, chosen)
    ]


def _claimed_title(family: str, document: dict[str, Any]) -> str:
    if family == value_at(document, "claim.family") and (settings := value_at(document, "claim.settings")):
        with suppress(ValueError, TypeError):
            return titled(THREATS.parse(settings | {"family": family}).describe())
    return THREATS[family].model_config.get("title") or titled(family)


def read_claim(claim: dict[str, Any] | None, saved: dict[str, Any]) -> dict[str, Any] | None:
    """The settings pass through the form unseen, and go when another family is chosen."""
    if claim and claim.get("family") != value_at(saved, "claim.family"):
        return {key: value for key, value in claim.items() if key != "settings"}
    return claim


def offer_only(slot: Slot, applies: Callable[[str], bool]) -> None:
    """A choice that is already made stays on the page, so that what is wrong with it can be seen and changed."""
    slot.options = [each for each in slot.options if applies(each.value) or (each.chosen and each.value)]


def methods_slot(document: dict[str, Any], typical: Threat | None) -> Slot:
    """The record takes any names for methods, since which ones exist depends on the threat."""
    usual = _usual_methods(document, typical)
    slot = Slot(METHODS, "Methods", "", "methods", text=" ".join(usual))
    Ticks(offered_methods(document)).fill(slot, value_at(document, METHODS) or usual)
    slot.options = list(map(_named_method, slot.options))
    if value_at(document, "threat.family") == "semantic":
        slot.help = "A proof is possible only where every transform is brightness or contrast."
    return slot


def read_methods(posted: QueryDict) -> list[str] | None:
    """Ticks left as they were suggested are no choice, so they follow a change of the attacker's access."""
    ticked: list[str] | None = Ticks(()).read(posted, METHODS)
    return None if ticked == posted.get(f"{METHODS}:usual", "").split() else ticked


def offered_methods(document: dict[str, Any]) -> tuple[str, ...]:
    family = THREATS.get(value_at(document, "threat.family"))
    return family.methods if family else ()


def _without_bearing(document: dict[str, Any]) -> list[str]:
    places = [place for place, needs in NEEDS_METHOD.items() if needs.isdisjoint(offered_methods(document))]
    places += NOT_FOR_TEXT if _is_text(document) else ()
    family = THREATS.get(value_at(document, "threat.family"))
    places += [] if family and issubclass(family, Provable) else PROVABLE_ONLY
    places += [] if value_at(document, "system.reject") else ["failure.rejection"]
    return places + ([] if is_random(document) else list(RANDOM_ONLY))


def _is_text(document: dict[str, Any]) -> bool:
    return bool(value_at(document, "threat.family") == "text")


def _usual_methods(document: dict[str, Any], typical: Threat | None) -> tuple[str, ...]:
    """While the threat's settings are half typed, a typical one of its family stands in."""
    with suppress(ValueError):
        return THREATS.parse(document.get("threat") or {}).usual_methods()
    if typical is None:
        return offered_methods(document)
    access = next((each for each in Access if each == value_at(document, "threat.access")), Access.GRADIENTS)
    return typical.model_copy(update={"access": access}).usual_methods()


def _named_method(option: Option) -> Option:
    title, summary = METHOD_NAMES.get(option.value, (option.title, ""))
    return replace(option, title=title, help=summary)
