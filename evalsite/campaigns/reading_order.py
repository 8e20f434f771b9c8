"""Which of a case's candidates readers should get next."""

from evalsite.campaigns.dossiers import Dossier
from evalsite.campaigns.models import Awaits, Campaign, Candidate
from evalsite.campaigns.verdicts import Rated, Source
from solver.states import State, Validity, derive_state
from solver.statistics import funnel


def next_for_readers(campaign: Campaign, dossier: Dossier) -> Candidate | None:
    """A witness; or, once the case can need no more of those read, its member of the random sample.

    Every further item of a case needs people who have seen none of the earlier ones, so the sample comes last.
    """
    if not dossier.case.finished or dossier.case.awaits == Awaits.REGENERATION:
        return None
    if dossier.case.awaits == Awaits.READERS:
        return next_witness(dossier)
    drawn = drawn_for_rates(campaign, dossier)
    return drawn.candidate if drawn and drawn.source is Source.NOBODY else None


def awaited(campaign: Campaign, dossier: Dossier) -> Awaits:
    if campaign.study_id is None or derive_state(dossier.tally) is not State.CONTESTED:
        return Awaits.NOTHING
    if dossier.judged(Validity.UNJUDGED):
        return Awaits.READERS if next_witness(dossier) else Awaits.NOTHING
    return Awaits.REGENERATION if dossier.tally.unsaved else Awaits.NOTHING


def next_witness(dossier: Dossier) -> Candidate | None:
    """The unjudged one that the proxy likes best, or else the mildest. None once readers could not tell."""
    unjudged = dossier.judged(Validity.UNJUDGED)
    if not unjudged or _is_stalled(dossier):
        return None
    return max(unjudged, key=lambda witness: (witness.proxy is not None, witness.proxy or 0))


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
