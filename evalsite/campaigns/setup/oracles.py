"""The choice of who says that a change kept its label, with only the oracles and rules that the threat allows."""

from typing import Any

from django.http import QueryDict

from evalsite.campaigns.setup.fields import Option, Slot, value_at
from evalsite.campaigns.setup.tailoring import offer_only
from solver.threats import THREATS, Threat
from solver.validity.rules import RULES
from solver.validity.spec import Oracle

PLACES = ORACLE, RULE, PROXY = "validity.oracle", "validity.rule", "validity.proxy"
NAMES = {
    Oracle.ASSUMED: (
        "Assume it",
        "Every allowed change is taken to keep the label. Fair only for small ones.",
    ),
    Oracle.RULE: ("A task rule", "A rule decides for every candidate, at once. It never sees the model."),
    Oracle.HUMAN: (
        "People",
        "Readers say what each failing candidate is. You design their study in the next step.",
    ),
}


def read(values: dict[str, Any], posted: QueryDict) -> dict[str, Any]:
    """An oracle left as it was suggested is no choice, so it follows a change of threat."""
    oracle = values.get("oracle")
    dropped = ["oracle"] * (oracle == posted.get(f"{ORACLE}:usual"))
    dropped += ["rule"] * (oracle != Oracle.RULE)
    return {key: value for key, value in values.items() if key not in dropped}


def spread(values: dict[str, Any]) -> dict[str, Any]:
    """With the validity section as its three places, so that saving them leaves the study's design alone."""
    others = {place: value for place, value in values.items() if place != "validity"}
    return others | {place: value_at(values, place) for place in PLACES}


def asks_people(document: dict[str, Any]) -> bool:
    return "threat" in document and as_shown(document, None)["oracle"] == Oracle.HUMAN


def suited_to(values: dict[str, Any], threat: Threat | None) -> dict[str, Any]:
    """Without the choices that a threat of this family does not allow."""
    allowed = {
        "oracle": values.get("oracle") in _oracles(threat),
        "rule": value_at(values, "rule.kind") in _fitting(threat),
    }
    return {key: value for key, value in values.items() if allowed.get(key, True)}


def as_shown(document: dict[str, Any], threat: Threat | None) -> dict[str, Any]:
    """The validity settings with the oracle and the rule that would apply written out."""
    values = dict(document.get("validity") or {})
    values["oracle"] = values.get("oracle") or (Oracle.RULE if values.get("rule") else _usual(document))
    if values["oracle"] == Oracle.RULE and not values.get("rule"):
        values["rule"] = next(({"kind": kind} for kind in _fitting(threat)), None)
    return values


def tailor(validity: Slot, document: dict[str, Any], threat: Threat | None) -> None:
    """`threat` is a typical one of the chosen family, since the form's own may be half typed."""
    slots = {slot.place: slot for slot in validity.children}
    chosen = slots[ORACLE].text
    slots[ORACLE].template, slots[ORACLE].help, slots[ORACLE].text = "oracle", "", _usual(document)
    slots[ORACLE].options = [
        Option(each, NAMES[each][0], each == chosen, NAMES[each][1]) for each in _oracles(threat)
    ]
    offer_only(slots[RULE], _fitting(threat).__contains__)
    slots[RULE].help, slots[PROXY].template = "", "part_menu"
    left_out = [RULE] * (chosen != Oracle.RULE) + [PROXY] * (
        chosen == Oracle.ASSUMED and not slots[PROXY].text
    )
    validity.children = [slots[place] for place in PLACES if place not in left_out]


def _usual(document: dict[str, Any]) -> Oracle:
    family = THREATS.get(value_at(document, "threat.family"))
    return Oracle.ASSUMED if family and family.may_assume_validity else Oracle.HUMAN


def _oracles(threat: Threat | None) -> list[Oracle]:
    allowed = {
        Oracle.ASSUMED: threat is None or threat.may_assume_validity,
        Oracle.RULE: bool(_fitting(threat)),
    }
    return [oracle for oracle in Oracle if allowed.get(oracle, True)]


def _fitting(threat: Threat | None) -> list[str]:
    return [kind for kind in RULES if threat is None or _may_fit(kind, threat)]


def _may_fit(kind: str, threat: Threat) -> bool:
    try:
        RULES[kind].model_construct(kind=kind).require_fit(threat)
    except AttributeError:  # it depends on a setting that has no default, so only saving can tell
        return True
    except ValueError:
        return False
    return True
