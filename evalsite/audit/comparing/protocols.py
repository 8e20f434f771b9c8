"""What differs between two protocols, and which differences rule out a conclusion."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.inputs.documents import is_within, leaves
from evalsite.campaigns.models import Campaign
from solver.protocol import Protocol
from solver.records import Record
from solver.validity.spec import Oracle

SECTIONS = {
    "system": "System",
    "threat": "Threat",
    "failure": "Failure event",
    "data": "Data",
    "search": "Search",
    "validity": "Validity",
}
DECIDING = ("oracle", "rule")
"""The validity settings that bear on what is broken."""
DECIDING_FOR_READERS = ("mode", "instructions", "examples", "expertise", "reads", "disagreement", "unusable")
SHOWN_HASH = 12


@dataclass(frozen=True)
class Difference:
    place: str
    topic: str
    here: str
    there: str
    obstacle: str = ""
    """What it makes differ, if that leaves the two results measuring different things."""


def differences(here: Campaign, there: Campaign) -> list[Difference]:
    """Obstacles first. A file is the same if its bytes are, whatever it is called."""
    own, other = dict(_settings(here)), dict(_settings(there))
    if here.protocol.threat.family != there.protocol.threat.family:
        own, other = _with_threat_whole(own, here), _with_threat_whole(other, there)
    by_readers = here.protocol.oracle is there.protocol.oracle is Oracle.HUMAN
    found = [
        _difference(place, own.get(place), other.get(place), by_readers)
        for place in own | other
        if _identity(own.get(place)) != _identity(other.get(place))
    ]
    if here.protocol.oracle is not there.protocol.oracle:
        found = [each for each in found if each.obstacle or not is_within(each.place, "validity")]
    return sorted(found, key=lambda each: (not each.obstacle, not is_within(each.place, "threat")))


def obstacles(found: list[Difference]) -> list[str]:
    return list(dict.fromkeys(difference.obstacle for difference in found if difference.obstacle))


@dataclass(frozen=True)
class _Setting:
    title: str
    words: str
    identity: Any


def _settings(campaign: Campaign) -> Iterator[tuple[str, _Setting]]:
    protocol = campaign.protocol
    for section in SECTIONS:
        record: Record = getattr(protocol, section)
        for key, field in type(record).model_fields.items():
            if not key.endswith("_sha256"):
                yield f"{section}.{key}", _setting(protocol, section, key, field.title or key.capitalize())
    names = campaign.class_names
    yield "data.classes", _Setting("Class names", ", ".join(names), names)
    if campaign.study:
        edition = campaign.study.edition
        yield "validity.instructions", _Setting("Instructions", edition.instructions, edition.instructions)
        yield (
            "validity.expertise",
            _Setting("Required expertise", edition.expertise or "none", edition.expertise),
        )
        shown = ", ".join(example["source"][:SHOWN_HASH] for example in edition.examples)
        yield "validity.examples", _Setting("Examples", shown or "none", edition.examples)
    yield "seed", _Setting("Seed", str(protocol.seed), protocol.seed)


def _setting(protocol: Protocol, section: str, key: str, title: str) -> _Setting:
    place, written = f"{section}.{key}", protocol.document()[section]
    if sha256 := written.get(f"{key}_sha256"):
        return _Setting(title, f"{written[key]} ({sha256[:SHOWN_HASH]})", sha256)
    files = {at: sha256 for at, sha256 in (protocol.file_hashes or {}).items() if is_within(at, place)}
    identity = dict(leaves({key: written.get(key)}, f"{section}.")) | files
    hashes = "".join(f" ({sha256[:SHOWN_HASH]})" for sha256 in files.values())
    return _Setting(title, _words(written.get(key)) + hashes, identity)


def _words(value: Any) -> str:
    """Every parameter is spelt out, since a summary could hide the one that differs."""
    if isinstance(value, dict):
        details = ", ".join(
            f"{key.replace('_', ' ')} {_words(each)}" for key, each in value.items() if key != "kind"
        )
        kind = str(value.get("kind", "")).replace("_", " ")
        return f"{kind} ({details})" if kind and details else kind or details
    if isinstance(value, list) and value:
        is_range = all(isinstance(each, int | float) for each in value)
        return f"[{', '.join(map(_words, value))}]" if is_range else "; ".join(map(_words, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return json.dumps(value).removesuffix(".0")
    return str(value) if value else "not set"


def _with_threat_whole(settings: dict[str, _Setting], campaign: Campaign) -> dict[str, _Setting]:
    """Threats of two families have few settings in common, so each is given in its own words."""
    threat = campaign.protocol.threat
    rest = {place: setting for place, setting in settings.items() if not is_within(place, "threat")}
    return rest | {"threat.family": _Setting("Allowed changes", threat.describe(), threat.family)}


def _identity(setting: _Setting | None) -> Any:
    return setting and setting.identity


def _difference(place: str, here: _Setting | None, there: _Setting | None, by_readers: bool) -> Difference:
    section, title = SECTIONS.get(place.partition(".")[0]), next(each.title for each in (here, there) if each)
    topic = f"{section}: {title[0].lower()}{title[1:]}" if section else title
    own, other = (each.words if each else "not set" for each in (here, there))
    return Difference(place, topic, own, other, _obstacle(place, by_readers))


def _obstacle(place: str, by_readers: bool) -> str:
    section, _, key = place.partition(".")
    if section == "validity" and key in DECIDING + DECIDING_FOR_READERS * by_readers:
        return "validity rules"
    if place == "data.classes":
        return "class lists"
    return {"threat": "threats", "failure": "failure events"}.get(section, "")
