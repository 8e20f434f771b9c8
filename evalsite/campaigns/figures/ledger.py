"""What a campaign spent, added up by the database."""

from django.db.models import Count, Min, Q, Sum

from evalsite.campaigns.deriving.ledger import Ledger, Line
from evalsite.campaigns.figures import curves, diagnoses
from evalsite.campaigns.models import Attempt, Campaign
from solver.cost import Cost

SUMMED = ("forward", "backward", "draws", "validation_forward", "validation_draws", "seconds")


def ledger_of(campaign: Campaign) -> Ledger:
    groups = (
        Attempt.objects.filter(case__campaign=campaign)
        .values("method", "baseline")
        .annotate(
            first=Min("pk"),
            cases=Count("case", distinct=True),
            failing_cases=Count("case", distinct=True, filter=Q(failing__gt=0)),
            **{f"all_{name}": Sum(name) for name in SUMMED},
        )
        .order_by("baseline", "first")
    )
    clean = campaign.cases.aggregate(
        forward=Sum("clean_forward", default=0), draws=Sum("clean_draws", default=0)
    )
    lines = [_line(dict(group)) for group in groups]
    return Ledger(lines, Cost(**clean), diagnoses.cost_of(campaign), curves.cost_of(campaign))


def _line(group: dict) -> Line:
    return Line(
        group["method"],
        group["baseline"],
        group["cases"],
        group["failing_cases"],
        Cost(group["all_forward"], group["all_backward"], group["all_draws"]),
        Cost(forward=group["all_validation_forward"], draws=group["all_validation_draws"]),
        group["all_seconds"],
    )
