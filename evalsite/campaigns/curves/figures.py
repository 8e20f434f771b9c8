"""A campaign's curves, and what its sweeps cost."""

from typing import Any

from django.db.models import Count, QuerySet, Sum

from evalsite.campaigns.curves import strengths
from evalsite.campaigns.models import Campaign, SweepResult
from solver.cost import Cost
from solver.statistics.curves import Swept, curves

OWN_FIELDS = ("clean_outcome", "state", "solver_attested", "witness__distance", "distance_floor")
STANDING_FIELDS = (*OWN_FIELDS, *(f"swept__{name}" for name in Swept._fields))


def curves_of(campaign: Campaign) -> dict[str, Any]:
    """Plain data, as docs/curves.md describes it."""
    radii = [radius for sweep in campaign.sweeps.all() for radius in sweep.request.radii]
    return curves(campaign.protocol, _standings(campaign), radii, strengths.totals_of(campaign))


def cost_of(campaign: Campaign) -> Cost:
    sums = {name: Sum(name, default=0) for name in ("forward", "backward", "draws")}
    return Cost(**SweepResult.objects.filter(sweep__campaign=campaign).aggregate(**sums))


def _standings(campaign: Campaign) -> QuerySet[Any, tuple[Any, ...]]:
    groups = campaign.cases.order_by().values(*STANDING_FIELDS).annotate(alike=Count("pk"))
    return groups.values_list("alike", *STANDING_FIELDS)
