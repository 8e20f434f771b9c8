"""The funnel: how many candidates, of how many cases, got how far."""

from dataclasses import dataclass, fields

from django.db.models import Count, F, Q, Sum

from evalsite.campaigns.models import Campaign


@dataclass(frozen=True)
class Steps:
    """A count for each field of `CaseFunnel`."""

    generated: int
    feasible: int
    judged: int
    assumed: int
    label_preserving: int
    failing: int
    feasible_failing: int


@dataclass(frozen=True)
class Funnel:
    candidates: Steps
    cases: Steps
    """The distinct cases behind each count."""
    searched: int
    """Cases on which a search ran, whether it produced anything or not."""
    unknown: int
    """Those of them with no label-preserving candidate yet, but some that are not judged."""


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
