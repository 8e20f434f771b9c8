"""Which of a case's candidates, or its original, readers should get next. It needs no database."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalsite.campaigns.deriving.dossier import Dossier
from evalsite.campaigns.deriving.marks import Awaits
from evalsite.campaigns.deriving.verdicts import Rated, Source
from solver.states import State, Validity
from solver.statistics import funnel

if TYPE_CHECKING:
    from evalsite.campaigns.models import Campaign, Candidate, Case


def next_for_readers(campaign: Campaign, dossier: Dossier) -> Candidate | Case | None:
    """A witness, and then the original, for which the case stands. Then any more witnesses; the sample last.

    Every further item of a case needs people who have seen none of the earlier ones, so what can move its state
    comes first.
    """
    case = dossier.case
    if not case.finished or _precedes_draw(campaign, case):
        return None
    if case.awaits == Awaits.READERS:
        return next_witness(dossier)
    if dossier.original is None and any(rated.source is Source.READERS for rated in dossier.stored):
        return case
    if case.awaits == Awaits.REGENERATION:
        return None
    drawn = drawn_for_rates(campaign, dossier)
    if drawn and drawn.source is Source.NOBODY:
        return drawn.candidate
    return case if case.sampled and dossier.original is None else None


def awaited(campaign: Campaign, dossier: Dossier) -> Awaits:
    if campaign.study_id is None or dossier.state is not State.CONTESTED:
        return Awaits.NOTHING
    if _precedes_draw(campaign, dossier.case):
        return Awaits.DRAW
    if dossier.case.drawn is False:
        return Awaits.UNDRAWN
    if any(rated.held for rated in dossier.witnesses):
        return Awaits.MISREAD if dossier.original else Awaits.ORIGINAL
    if dossier.judged(Validity.UNJUDGED):
        return Awaits.READERS if next_witness(dossier) else Awaits.NOTHING
    return Awaits.REGENERATION if dossier.tally.unsaved else Awaits.NOTHING


def next_witness(dossier: Dossier) -> Candidate | None:
    """None once readers could not tell."""
    return None if _is_stalled(dossier) else next(iter(queue_of(dossier)), None)


def queue_of(dossier: Dossier) -> list[Candidate]:
    """The unjudged witnesses: in the order that a frame froze, then the proxy's favourites, then the mildest."""
    frozen = {pk: place for place, pk in enumerate(dossier.case.queue)}
    return sorted(
        dossier.judged(Validity.UNJUDGED),
        key=lambda each: (frozen.get(each.pk, len(frozen)), each.proxy is None, -(each.proxy or 0)),
    )


def drawn_for_rates(campaign: Campaign, dossier: Dossier) -> Rated | None:
    """Chosen by the seed alone, whether it fails or not."""
    sample = _random_stratum(dossier)
    if not (dossier.case.sampled and sample):
        return None
    return sample[funnel.pick(len(sample), dossier.case.index, campaign.protocol.seed)]


def overall_inclusion(campaign: Campaign, dossier: Dossier, drawn: Candidate) -> float:
    """The chance that its case is sampled, that it is saved, and that it is the one to be read."""
    assert drawn.inclusion, "it is in the random stratum"
    of_case = min(1, campaign.protocol.validity.sampled_cases / campaign.particulars.cases)
    return of_case * drawn.inclusion / len(_random_stratum(dossier))


def _precedes_draw(campaign: Campaign, case: Case) -> bool:
    return campaign.protocol.validity.judged_cases is not None and case.drawn is None


def _random_stratum(dossier: Dossier) -> list[Rated]:
    return [rated for rated in dossier.stored if rated.candidate.inclusion and rated.candidate.feasible]


def _is_stalled(dossier: Dossier) -> bool:
    """After an uncertain witness, readers get another only if someone has since had more regenerated."""
    latest = max((attempt.amendment_id or 0 for attempt in dossier.regenerated), default=0)
    since = {attempt.pk for attempt in dossier.attempts if (attempt.amendment_id or 0) >= latest}
    return any(
        rated.source is Source.READERS and rated.validity is Validity.UNCERTAIN
        for rated in dossier.witnesses
        if rated.candidate.attempt_id in since
    )
