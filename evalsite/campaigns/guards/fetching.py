"""Finding what a URL names, within a campaign that the user may inspect."""

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.models import Campaign, Candidate, Case


def fetch_launched(request: HttpRequest, pk: int) -> Campaign:
    campaign = access.fetch_campaign(request, pk, access.INSPECTORS)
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
