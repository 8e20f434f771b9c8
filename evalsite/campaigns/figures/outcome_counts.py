"""A campaign's outcomes, counted by the database."""

from django.db.models import Count

from evalsite.campaigns.deriving.outcomes import Counted, OutcomeCounts, outcomes_from
from evalsite.campaigns.models import Assessment, Campaign


def outcomes_of(campaign: Campaign) -> OutcomeCounts:
    groups = (
        Assessment.objects.filter(candidate__case__campaign=campaign)
        .values_list("candidate__feasible", "outcome")
        .annotate(Count("pk"), Count("candidate__case", distinct=True))
    )
    found = {(feasible, outcome): Counted(*counts) for feasible, outcome, *counts in groups}
    originals = dict(campaign.cases.order_by().values_list("outcome").annotate(Count("pk")))
    return outcomes_from(found, originals)
