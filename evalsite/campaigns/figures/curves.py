"""A campaign's curves, and what its sweeps cost."""

from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from evalsite.campaigns.figures import strengths
from evalsite.campaigns.models import Campaign, Case, SweepResult
from solver.cost import Cost
from solver.statistics.curves import Sample, Swept, curves
from solver.sweeps.records import Request
from solver.sweeps.sampling import drawn_cases

ALIKE_FIELDS = ("clean_outcome", "state", "solver_attested")
OWN_FIELDS = (*ALIKE_FIELDS, "witness__distance", "distance_floor")
STANDING_FIELDS = (*OWN_FIELDS, *(f"swept__{name}" for name in Swept._fields))
AT_ONCE = 5000


def curves_of(campaign: Campaign) -> dict[str, Any]:
    """Plain data, as docs/curves.md describes it."""
    requests = [sweep.request for sweep in campaign.sweeps.all()]
    radii = [radius for request in requests for radius in request.radii]
    samples = [_sample(campaign, request) for request in requests if request.sample]
    standings = _standings(campaign.cases.all())
    return curves(campaign.protocol, standings, radii, strengths.totals_of(campaign), samples)


def cost_of(campaign: Campaign) -> Cost:
    sums = {name: Sum(name, default=0) for name in ("forward", "backward", "draws")}
    return Cost(**SweepResult.objects.filter(sweep__campaign=campaign).aggregate(**sums))


def indexes_of(campaign: Campaign) -> list[int]:
    return list(campaign.cases.values_list("index", flat=True))


def _sample(campaign: Campaign, request: Request) -> Sample:
    drawn = drawn_cases(campaign.protocol.seed, indexes_of(campaign), request.sample)
    parts = (
        campaign.cases.filter(index__in=drawn[at : at + AT_ONCE]) for at in range(0, len(drawn), AT_ONCE)
    )
    return Sample(request.radii, [standing for part in parts for standing in _standings(part)])


def _standings(cases: QuerySet[Case]) -> list[tuple[Any, ...]]:
    """Most cases have no distance of any kind, and an index counts those."""
    plain, cases = Q(witness=None, distance_floor=None, swept=None), cases.order_by()
    groups = cases.filter(plain).values_list(*ALIKE_FIELDS).annotate(alike=Count("*"))
    nothing = (None,) * (len(STANDING_FIELDS) - len(ALIKE_FIELDS))
    counted = [(alike, *fields, *nothing) for *fields, alike in groups]
    others = cases.filter(~plain).values(*STANDING_FIELDS).annotate(alike=Count("*"))
    return [*counted, *others.values_list("alike", *STANDING_FIELDS)]
