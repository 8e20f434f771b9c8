"""The trials that are one click away."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.developing.comparison import Trial
from evalsite.campaigns.inputs.searches import ADAPTIVE, GENERIC, with_search
from evalsite.campaigns.models import Status
from solver.protocol import Protocol
from solver.threats.ball import Ball


@dataclass(frozen=True)
class Preset:
    name: str
    title: str
    description: str
    search: Mapping[str, Any]


ADAPTIVE_DEFAULT = Preset(
    "adaptive", "Adaptive attacks", "Surrogates, draws and objectives chosen to suit this system.", ADAPTIVE
)
GENERIC_SUITE = Preset(
    "generic", "Generic suite", "The same attacks for every system, as a baseline.", GENERIC
)
OWN_ATTACKS = Preset("own", "The draft's attacks", "Those listed in its set-up.", {"methods": ["attack"]})
OWN_SEARCH = Preset("own", "The draft's search", "Exactly as it is set up.", {})


def presets_for(protocol: Protocol) -> list[Preset]:
    if not isinstance(protocol.threat, Ball):
        return [OWN_SEARCH]
    return [ADAPTIVE_DEFAULT, GENERIC_SUITE, *([OWN_ATTACKS] if protocol.search.attacks else [])]


def has_run(search: Mapping[str, Any], protocol: Protocol, trials: list[Trial]) -> bool:
    """Every random choice is seeded, so running the same trial again would show nothing new."""
    wanted = _settings(with_search(protocol.document(), search))
    return any(
        _settings(with_search(trial.campaign.protocol.document(), {})) == wanted
        for trial in trials
        if not trial.changed and trial.campaign.status != Status.CANCELLED
    )


def _settings(document: Mapping[str, Any]) -> tuple[Any, ...]:
    return document["seed"], document["search"]
