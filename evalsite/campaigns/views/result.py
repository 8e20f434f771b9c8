from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe
from django_htmx.http import trigger_client_event

from evalsite.campaigns import access
from evalsite.campaigns.amending import offers
from evalsite.campaigns.bridge import judging, reading
from evalsite.campaigns.figures import claims, progress, validity
from evalsite.campaigns.figures.advantage import advantage_of
from evalsite.campaigns.figures.limits import limits_of
from evalsite.campaigns.figures.results import Results, frozen_results_of, results_of
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.showing import gallery
from evalsite.campaigns.showing.handover import handover_of
from evalsite.campaigns.views import cases
from evalsite.campaigns.words import wording
from evalsite.responses import fingerprint
from solver.campaign_file import write_campaign_file

RUNNING_POLL_SECONDS = 2
WAITING_POLL_SECONDS = 4


@never_cache
@require_safe
def result(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch_campaign(request, pk, access.INSPECTORS)
    if campaign.is_draft:
        if not access.is_evaluator(access.user_of(request), campaign):
            raise Http404
        return redirect(campaign)
    context = {
        **_summary(request, campaign),
        **_newest_witnesses(request, campaign),
        **_offers(request, campaign),
        **cases.gallery_context(request, campaign, on_result=True),
        "campaign_file": write_campaign_file(campaign.protocol),
    }
    return render(request, "campaigns/result.html", context)


@never_cache
@require_safe
def summary(request: HttpRequest, pk: int) -> HttpResponse:
    """The polled part of the page. It is left alone while nothing changes, so that selections survive."""
    campaign = fetch_launched(request, pk)
    context = _summary(request, campaign)
    if request.GET.get("version") == context["version"]:
        return HttpResponse(status=204)
    context |= _newest_witnesses(request, campaign) | _offers(request, campaign)
    return trigger_client_event(render(request, "campaigns/summary_update.html", context), "results-changed")


@never_cache
@require_safe
def tiles(request: HttpRequest, pk: int) -> HttpResponse:
    return cases.tiles(request, fetch_launched(request, pk), on_result=True)


@require_POST
def reveal(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = fetch_launched(request, pk)
    veil.lift(request, campaign)
    page = request.POST.get("page", "")
    name = page if page in veil.VEILED_PAGES else "result"
    return redirect(reverse(f"campaigns:{name}", args=[pk], query=request.GET, fragment="cases"))


def _summary(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    user, results = access.user_of(request), results_of(campaign)
    under_way, frozen, alarms = (
        campaign.is_working,
        frozen_results_of(campaign),
        review_log.alarm_count(campaign),
    )
    changing = {
        "status": campaign.status,
        "results": results,
        "frozen": frozen,
        "amendments": list(campaign.amendments.select_related("created_by")),
        "progress": progress.progress_of(campaign) if under_way else None,
        "unattended": progress.seems_unattended(campaign),
        "alarms": alarms,
        "can_judge": reading.can_judge_now(user, campaign),
    }
    return {
        **changing,
        "version": fingerprint(changing),
        **frame(request, campaign),
        "headline": wording.headline(campaign, results),
        "handover": handover_of(campaign, results, frozen, alarms),
        "limits": limits_of(campaign, results),
        "claim": claims.answer_of(campaign, results),
        "validity": validity.figures_of(campaign) if validity.is_in_question(campaign) else None,
        "advantage": None if under_way else advantage_of(campaign),
        "poll_seconds": _poll_seconds(campaign, results),
    }


def _poll_seconds(campaign: Campaign, results: Results) -> int | None:
    if campaign.status == Status.RUNNING:
        return RUNNING_POLL_SECONDS
    study = results.study
    judging_is_open = study and not study.locked and (study.settled < study.items or study.disputed)
    return WAITING_POLL_SECONDS if judging_is_open or campaign.status == Status.PAUSED else None


def _newest_witnesses(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    if campaign.status not in (Status.RUNNING, Status.PAUSED) or veil.hides_cases(request, campaign):
        return {}
    cases = gallery.newest_witnesses(campaign)
    if cases:
        judging.note_unblinding(campaign, access.user_of(request), cases)
    return {"newest": cases}


def _offers(request: HttpRequest, campaign: Campaign) -> dict[str, Any]:
    may_amend = access.is_evaluator(access.user_of(request), campaign)
    return {"further": offers.card_for(campaign, may_amend)}
