from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from adjudication import studies
from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, fetch_study, frame
from evalsite.campaigns.studying.findings import contexts

PAGE_SIZE = 25


@never_cache
@require_safe
def results(request: HttpRequest, pk: int) -> HttpResponse:
    """Only the list of disputed labels names cases."""
    campaign, study = fetch_study(request, pk)
    context = contexts.for_results(campaign, study)
    veiled = veil.hides_cases(request, campaign)
    page = Paginator([] if veiled else context["disputed"], PAGE_SIZE).get_page(request.GET.get("page"))
    if page:
        shown = campaign.cases.filter(index__in=[each.case for each in page])
        judging.note_unblinding(campaign, access.user_of(request), shown)
    context |= {"disputed": page, "page": page, "veiled": veiled, "linked": True}
    return render(request, "campaigns/findings/results.html", frame(request, campaign) | context)


@never_cache
@require_safe
def protocol(request: HttpRequest, pk: int) -> HttpResponse:
    """It names no case, but shows the instructions' examples, which another campaign might have judged."""
    campaign = fetch_launched(request, pk)
    editions = campaign.study.editions.all() if campaign.study else []
    sources = [example["source"] for edition in editions for example in edition.examples]
    studies.record_unblinding(access.user_of(request), sources)
    context = frame(request, campaign) | contexts.for_protocol(campaign)
    return render(request, "campaigns/findings/protocol.html", context)
