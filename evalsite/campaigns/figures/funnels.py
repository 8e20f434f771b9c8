"""A campaign's funnel, added up by the database."""

from dataclasses import fields

from django.db.models import Count, F, Q, Sum

from evalsite.campaigns.deriving.funnel import Funnel, Steps
from evalsite.campaigns.models import Campaign


def funnel_of(campaign: Campaign) -> Funnel:
    """Over every attempt, in one query."""
    names = [field.name for field in fields(Steps)]
    attacked = Q(finished=True, clean_fails=False) & ~Q(clean_outcome="")
    unknown = Q(funnel__label_preserving=0, funnel__feasible__gt=F("funnel__judged"))
    totals = campaign.cases.aggregate(
        searched=Count("pk", filter=attacked | Q(funnel__generated__gt=0)),
        unknown=Count("pk", filter=unknown),
        **{f"candidates_{name}": Sum(f"funnel__{name}", default=0) for name in names},
        **{f"cases_{name}": Count("pk", filter=Q(**{f"funnel__{name}__gt": 0})) for name in names},
    )
    candidates, cases = (
        [int(totals[f"{unit}_{name}"]) for name in names] for unit in ("candidates", "cases")
    )
    return Funnel(Steps(*candidates), Steps(*cases), totals["searched"], totals["unknown"])
