"""Keeps a campaign's cases from someone who may yet judge them, until they ask to look."""

from django.http import HttpRequest

from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging, reading
from evalsite.campaigns.models import Campaign

SESSION_KEY = "revealed_campaigns"
VEILED_PAGES = ("result", "report", "cases", "review", "timeline")
AT_ONCE = 5000


def hides_cases(request: HttpRequest, campaign: Campaign) -> bool:
    revealed = campaign.pk in request.session.get(SESSION_KEY, [])
    return not revealed and reading.may_yet_judge(access.user_of(request), campaign)


def lift(request: HttpRequest, campaign: Campaign) -> None:
    request.session[SESSION_KEY] = sorted({*request.session.get(SESSION_KEY, []), campaign.pk})


def note_all_seen(request: HttpRequest, campaign: Campaign) -> None:
    """For a download that holds every case. In batches, so that no one write holds the database for long."""
    user, cases = access.user_of(request), campaign.cases.only("campaign", "source", "index")
    batch = list(cases[:AT_ONCE])
    while batch:
        judging.note_unblinding(campaign, user, batch)
        batch = list(cases.filter(index__gt=batch[-1].index)[:AT_ONCE])
