"""A campaign's funnel, added up by the database."""

from dataclasses import fields

from django.db.models import Count, F, Q, Sum

from evalsite.campaigns.deriving.funnel import Funnel, Steps
from evalsite.campaigns.models import Campaign

SEARCHED = Q(finished=True, clean_fails=False) & ~Q(clean_outcome="") | Q(funnel__generated__gt=0)
UNKNOWN = Q(funnel__label_preserving=0, funnel__feasible__gt=F("funnel__judged"))


def reaching(step: str) -> Q:
    """The cases at a step of the funnel. The gallery lists by it too, so a count always leads to just its cases."""
    return {"searched": SEARCHED, "unknown": UNKNOWN}.get(step, Q(**{f"funnel__{step}__gt": 0}))


def funnel_of(campaign: Campaign) -> Funnel:
    """Over every attempt, in one query."""
    names = [field.name for field in fields(Steps)]
    totals = campaign.cases.aggregate(
        searched=Count("pk", filter=SEARCHED),
        unknown=Count("pk", filter=UNKNOWN),
        **{f"candidates_{name}": Sum(f"funnel__{name}", default=0) for name in names},
        **{f"cases_{name}": Count("pk", filter=reaching(name)) for name in names},
    )
    candidates, cases = (
        [int(totals[f"{unit}_{name}"]) for name in names] for unit in ("candidates", "cases")
    )
    return Funnel(Steps(*candidates), Steps(*cases), totals["searched"], totals["unknown"])
