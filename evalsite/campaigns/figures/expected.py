"""A random system's right answers, added up by the database."""

from django.db.models import BigIntegerField, Case, Count, Q, Sum, When
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast, Coalesce

from adjudication.exact_json import Searchable
from evalsite.campaigns.deriving.expected import ExpectedAccuracy, expected_from
from evalsite.campaigns.models import Campaign
from solver.states import Validity

NOT_DISMISSED = [validity.value for validity in Validity if validity is not Validity.INVALID]


def expected_accuracy(campaign: Campaign, reach: float | None = None) -> ExpectedAccuracy | None:
    """A case whose chosen candidate was judged invalid, or lies beyond `reach`, counts by its original."""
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
    counts = totals["cases"], int(totals["clean"] or 0), int(totals["attacked"] or 0)
    return expected_from(campaign.protocol.failure, *counts)


def whole_number(lookup: str) -> Cast:
    """Django's KT would take a relation for the JSON field, and give NULL."""
    field, _, key = lookup.rpartition("__")
    return Cast(KeyTextTransform(key, Searchable(field)), BigIntegerField())
