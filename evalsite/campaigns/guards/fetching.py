"""Finding what a URL names, within a campaign that the user may inspect."""

from typing import Any

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from adjudication.models import Study
from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.models import Campaign, Candidate, Case, Role


def fetch_launched(request: HttpRequest, pk: int, roles: tuple[Role, ...] = access.INSPECTORS) -> Campaign:
    campaign = access.fetch_campaign(request, pk, roles)
    if campaign.is_draft:
        raise Http404
    return campaign


def fetch_case(request: HttpRequest, pk: int, index: int) -> Case:
    """Whoever fetches a case is about to see it, so this notes their unblinding."""
    campaign = fetch_launched(request, pk)
    case = get_object_or_404(campaign.cases, index=index)
    judging.note_unblinding(campaign, access.user_of(request), [case])
    return case


def fetch_candidate(request: HttpRequest, pk: int, candidate_id: int) -> Candidate:
    """Like `fetch_case`, this notes the unblinding."""
    campaign = fetch_launched(request, pk)
    candidates = Candidate.objects.filter(case__campaign=campaign).select_related("case")
    candidate = get_object_or_404(candidates, pk=candidate_id)
    candidate.case.campaign = campaign
    judging.note_unblinding(campaign, access.user_of(request), [candidate.case])
    return candidate


def fetch_study(
    request: HttpRequest, pk: int, roles: tuple[Role, ...] = access.INSPECTORS
) -> tuple[Campaign, Study]:
    campaign = access.fetch_campaign(request, pk, roles)
    if campaign.study is None:
        raise Http404
    return campaign, campaign.study


def frame(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    """What the header of each of a campaign's pages needs."""
    return {"campaign": campaign, "is_evaluator": access.is_evaluator(access.user_of(request), campaign)}
