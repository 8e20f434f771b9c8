"""Keeps a campaign's cases from someone who may yet judge them, until they ask to look."""

from django.http import HttpRequest

from evalsite.campaigns import access
from evalsite.campaigns.bridge import reading
from evalsite.campaigns.models import Campaign

SESSION_KEY = "revealed_campaigns"
VEILED_PAGES = ("result", "report", "cases", "review", "timeline")


def hides_cases(request: HttpRequest, campaign: Campaign) -> bool:
    revealed = campaign.pk in request.session.get(SESSION_KEY, [])
    return not revealed and reading.may_yet_judge(access.user_of(request), campaign)


def lift(request: HttpRequest, campaign: Campaign) -> None:
    request.session[SESSION_KEY] = sorted({*request.session.get(SESSION_KEY, []), campaign.pk})
