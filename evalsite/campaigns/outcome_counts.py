"""The outcomes of a campaign's stored candidates, beside those of its untouched originals."""

from dataclasses import dataclass

from django.db.models import Count

from evalsite.campaigns.models import Assessment, Campaign
from solver.outcomes import InputOutcome


@dataclass(frozen=True)
class Counted:
    candidates: int = 0
    cases: int = 0


@dataclass(frozen=True)
class OutcomeCounts:
    """Every outcome is a key of each."""

    feasible: dict[InputOutcome, Counted]
    outside_threat: dict[InputOutcome, Counted]
    """The referee rejected these, so they change no state. The system was still run on them."""
    originals: dict[InputOutcome, int]


def outcomes_of(campaign: Campaign) -> OutcomeCounts:
    groups = (
        Assessment.objects.filter(candidate__case__campaign=campaign)
        .values_list("candidate__feasible", "outcome")
        .annotate(Count("pk"), Count("candidate__case", distinct=True))
    )
    found = {(feasible, outcome): Counted(*counts) for feasible, outcome, *counts in groups}
    originals = dict(campaign.cases.order_by().values_list("outcome").annotate(Count("pk")))
    return OutcomeCounts(
        {outcome: found.get((True, outcome), Counted()) for outcome in InputOutcome},
        {outcome: found.get((False, outcome), Counted()) for outcome in InputOutcome},
        {outcome: originals.get(outcome, 0) for outcome in InputOutcome},
    )
