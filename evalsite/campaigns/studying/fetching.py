"""Finding the study that a URL names."""

from typing import Any

from django.http import Http404, HttpRequest

from adjudication.models import Study
from evalsite.campaigns import access
from evalsite.campaigns.models import Campaign, Role


def fetch_study(
    request: HttpRequest, pk: int, roles: tuple[Role, ...] = access.INSPECTORS
) -> tuple[Campaign, Study]:
    campaign = access.fetch_campaign(request, pk, roles)
    if campaign.study is None:
        raise Http404
    return campaign, campaign.study


def frame(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    """What the header and the navigation of every study page need."""
    return {"campaign": campaign, "is_evaluator": access.is_evaluator(access.user_of(request), campaign)}
