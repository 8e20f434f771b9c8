"""What is noted of each stored candidate."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from evalsite.campaigns.deriving import reading_order
from evalsite.campaigns.deriving.dossier import Dossier

if TYPE_CHECKING:
    from evalsite.campaigns.models import Campaign


class Assessed(NamedTuple):
    """The fields of an `Assessment`."""

    candidate_id: int
    validity: str
    source: str
    label: int | None
    outcome: str
    inclusion: float | None


def assess(campaign: Campaign, dossier: Dossier) -> Iterator[Assessed]:
    drawn = reading_order.drawn_for_rates(campaign, dossier)
    inclusion = reading_order.overall_inclusion(campaign, dossier, drawn.candidate) if drawn else None
    for rated in dossier.stored:
        yield Assessed(
            candidate_id=rated.candidate.pk,
            validity=rated.validity.value,
            source=rated.source.value,
            label=rated.verdict.label,
            outcome=str(rated.outcome or ""),
            inclusion=inclusion if rated is drawn else None,
        )
