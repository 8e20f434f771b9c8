"""Adding up the attempts' counts by strength."""

from django.db.models import Max, QuerySet

from evalsite.campaigns.models import Attempt, Campaign, StrengthTotals
from solver.generation.counting import Totals, add_up
from solver.threats.semantic import Semantic


def totals_of(campaign: Campaign) -> Totals:
    """Right even if `catch_up` has not run, only slower."""
    if not isinstance(campaign.protocol.threat, Semantic):
        return {}
    stored = StrengthTotals.objects.filter(campaign=campaign).first() or StrengthTotals()
    return _with_later(campaign, stored)


def catch_up(campaign: Campaign) -> None:
    """The caller holds the campaign's lock, so no attempt with a lower id can still arrive."""
    if isinstance(campaign.protocol.threat, Semantic):
        stored, _ = StrengthTotals.objects.get_or_create(campaign=campaign)
        stored.totals = _with_later(campaign, stored)
        stored.last_attempt = (
            _later(campaign, stored).aggregate(last=Max("pk"))["last"] or stored.last_attempt
        )
        stored.save()


def _with_later(campaign: Campaign, stored: StrengthTotals) -> Totals:
    return add_up(_later(campaign, stored).values_list("method", "details").iterator(), stored.totals)


def _later(campaign: Campaign, stored: StrengthTotals) -> QuerySet[Attempt]:
    return Attempt.objects.filter(case__campaign=campaign, pk__gt=stored.last_attempt).order_by()
