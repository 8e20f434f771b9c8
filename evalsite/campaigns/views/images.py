"""Pixels and artifacts. Each URL names a campaign, so a hash alone opens nothing."""

import numpy as np
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.cache import patch_cache_control
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evalsite.artifacts import store
from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.guards.fetching import fetch_candidate, fetch_case, fetch_launched
from evalsite.campaigns.models import Attempt, Candidate
from evalsite.campaigns.showing import pictures
from evalsite.responses import attachment
from solver.encoding import to_png

# Long enough that a live page does not fetch its pictures again at each update.
CACHE_SECONDS = 600


@require_safe
def original(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    case = fetch_case(request, pk, index)
    if case.campaign.is_text:
        raise Http404
    return _png(pictures.original_of(case))


@require_safe
def picture(request: HttpRequest, pk: int, candidate_id: int) -> HttpResponse:
    return _png(pictures.image_of(_fetch_drawable(request, pk, candidate_id)))


@require_safe
def difference(request: HttpRequest, pk: int, candidate_id: int) -> HttpResponse:
    return _png(pictures.difference_of(_fetch_drawable(request, pk, candidate_id)).image)


@never_cache
@require_safe
def artifact(request: HttpRequest, pk: int, candidate_id: int) -> HttpResponse:
    candidate = fetch_candidate(request, pk, candidate_id)
    suffix = candidate.case.campaign.protocol.threat.encoding.suffix
    name = f"case-{candidate.case.index}-{candidate.artifact_id[:12]}{suffix}"
    return attachment(store.read(candidate.artifact_id), name)


@never_cache
@require_safe
def certificate(request: HttpRequest, pk: int, attempt_id: int) -> HttpResponse:
    campaign = fetch_launched(request, pk)
    attempt = get_object_or_404(
        Attempt.objects.select_related("case"), pk=attempt_id, case__campaign=campaign
    )
    if attempt.certificate_id is None:
        raise Http404
    judging.note_unblinding(campaign, access.user_of(request), [attempt.case])
    name = f"case-{attempt.case.index}-{attempt.certificate_id[:12]}.certificate"
    return attachment(store.read(attempt.certificate_id), name)


def _fetch_drawable(request: HttpRequest, pk: int, candidate_id: int) -> Candidate:
    candidate = fetch_candidate(request, pk, candidate_id)
    if candidate.case.campaign.is_text or not pictures.is_drawable(candidate):
        raise Http404
    return candidate


def _png(image: np.ndarray) -> HttpResponse:
    response = HttpResponse(to_png(image), "image/png")
    patch_cache_control(response, private=True, max_age=CACHE_SECONDS)
    return response
