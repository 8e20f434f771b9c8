"""Ready-made tests. Each fills in a draft's threat and searches, which can then be changed like any others."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalsite.campaigns.inputs.documents import value_at
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import facts, oracles, suggestions
from solver.system import System

Shape = tuple[int, ...]
"""Of one example. A text has none."""


@dataclass(frozen=True)
class Preset:
    key: str
    title: str
    summary: str
    threat: dict[str, Any]
    search: dict[str, Any]
    obstacle: Callable[[System, Shape], str]
    """Why it does not fit, or nothing if it does."""
    undefended_title: str = ""

    @property
    def has_epsilon(self) -> bool:
        return bool(self.threat["family"] == "linf")

    def values(self, epsilon: Any) -> dict[str, Any]:
        """By place. The oracle is left to the threat, which asks people wherever a label could change."""
        threat = self.threat | ({"epsilon": epsilon} if self.has_epsilon else {})
        return {"threat": threat, "search": self.search, **dict.fromkeys(oracles.PLACES)}


@dataclass(frozen=True)
class Offer:
    preset: Preset
    title: str
    obstacle: str


def _unless_images(system: System, shape: Shape) -> str:
    return "" if shape else "It is for images, and your data is text."


def _unless_texts(system: System, shape: Shape) -> str:
    return "It is for texts, and your data is images." if shape else ""


def _unless_provable(system: System, shape: Shape) -> str:
    return _unless_images(system, shape) or facts.missing_proofs(system, shape)


PRESETS = (
    Preset(
        "prove",
        "Prove small pixel changes",
        "Tries to prove that no small change can fool it on a case, or to find one that does.",
        {"family": "linf"},
        # A case that stays open can be given more time afterwards.
        {"methods": ["attack", "verify"], "time_limit": 5},
        _unless_provable,
    ),
    Preset(
        "attack",
        "Attack my defence",
        "Searches for small pixel changes that fool it, with attacks adapted to each stage. Proves nothing.",
        {"family": "linf"},
        {"methods": ["attack"]},
        _unless_images,
        undefended_title="Attack my model",
    ),
    Preset(
        "transforms",
        "Rotations and lighting",
        "Turns, lightens and darkens each image. People judge whether the failures kept their labels. Proves nothing.",
        {
            "family": "semantic",
            "transforms": [
                {"kind": "rotate", "degrees": [-15, 15], "grid": 7},
                {"kind": "brightness", "amount": [-0.2, 0.2], "grid": 5},
            ],
            # Black corners could cause a failure that the rotation did not.
            "padding": "edge",
        },
        {"methods": ["grid"]},
        _unless_images,
    ),
    Preset(
        "text",
        "Text edits",
        "Adds typos and look-alike letters. People judge whether the failures kept their labels. Proves nothing.",
        {"family": "text"},
        {"methods": ["greedy"]},
        _unless_texts,
    ),
)


def offers(system: System, shape: Shape, only: str | None = None) -> list[Offer]:
    """`only` is a key. It saves finding out whether a large model can be verified, when that is not asked."""
    is_defended = bool(system.guard) or any(stage.obstructs for stage in system.stages) or system.is_random
    return [
        Offer(
            each,
            each.title if is_defended else each.undefended_title or each.title,
            each.obstacle(system, shape),
        )
        for each in PRESETS
        if only in (None, each.key)
    ]


def followed_by(document: dict[str, Any]) -> Preset | None:
    """None once the threat or the searches have been set by hand."""
    for preset in PRESETS:
        values = preset.values(value_at(document, "threat.epsilon"))
        if all(value_at(document, place) == value for place, value in values.items()):
            return preset
    return None


def is_hand_made(draft: Campaign) -> bool:
    """A threat that was chosen for data of the other medium counts as none."""
    family = value_at(draft.draft, "threat.family")
    is_stale = draft.data_file is not None and not suggestions.suits(family, draft.data_file)
    return "threat" in draft.draft and not is_stale and followed_by(draft.draft) is None
