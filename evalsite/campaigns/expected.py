"""How often a random system is right, over its fresh draws."""

from dataclasses import dataclass

from django.db.models import BigIntegerField, Case, Count, Q, Sum, When
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce

from evalsite.campaigns.models import Campaign
from solver.states import Validity
from solver.statistics.intervals import clopper_pearson

NOT_DISMISSED = [validity.value for validity in Validity if validity is not Validity.INVALID]


@dataclass(frozen=True)
class Share:
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class ExpectedAccuracy:
    cases: int
    """Those measured so far."""
    clean: Share
    attacked: Share
    """On each case's chosen candidate, or on its original if it has none that may be valid."""


def expected_accuracy(campaign: Campaign, reach: float | None = None) -> ExpectedAccuracy | None:
    """The limits allow for the draws alone. Pooling cases whose chances differ only makes them cautious.

    A case whose chosen candidate was judged invalid, or lies beyond `reach`, counts by its original.
    """
    if not campaign.protocol.system.is_random:
        return None
    clean, chosen = whole_number("measurement__correct"), whole_number("chosen__measurement__correct")
    counts_here = Q(chosen__assessment__validity__in=NOT_DISMISSED)
    if reach is not None:
        counts_here &= Q(chosen__distance__lte=reach)
    attacked = Case(When(counts_here, then=chosen))
    totals = campaign.cases.filter(measurement__isnull=False).aggregate(
        cases=Count("pk"), clean=Sum(clean), attacked=Sum(Coalesce(attacked, clean))
    )
    if not totals["cases"]:
        return None
    failure = campaign.protocol.failure
    draws, risk = totals["cases"] * failure.draws, 1 - failure.confidence
    counts = int(totals["clean"]), int(totals["attacked"])
    shares = (Share(count / draws, *clopper_pearson(count, draws, risk)) for count in counts)
    return ExpectedAccuracy(totals["cases"], *shares)


def whole_number(lookup: str) -> Cast:
    """Django's KT would take a relation for the JSON field, and give NULL."""
    field, _, key = lookup.rpartition("__")
    return Cast(KeyTextTransform(key, field), BigIntegerField())
