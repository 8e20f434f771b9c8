from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from evalsite.audit.comparing import choosing, sentences, spreadsheet
from evalsite.audit.comparing.comparison import CHANGED, SELECTIONS, Comparison, compare
from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.models import Campaign, Case
from evalsite.responses import attachment

PAIRS_ON_A_PAGE = 12


@never_cache
@require_safe
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, user = fetch_launched(request, pk), access.user_of(request)
    context = {**frame(request, campaign), "options": choosing.options_for(user, campaign)}
    return render(request, "audit/comparing/choose.html", context)


@never_cache
@require_safe
def comparison(request: HttpRequest, pk: int, other_id: int) -> HttpResponse:
    compared = _compare(request, *_fetch_both(request, pk, other_id))
    here, there = compared.here, compared.there
    context = {
        **frame(request, here),
        **_pairs(request, compared),
        "comparison": compared,
        "other": there,
        "refusal": sentences.refusal(compared),
        "overlap": sentences.overlap(compared.pairing),
        "answers": sentences.answers(compared),
        "cautions": sentences.cautions(compared),
        "offers_replay": choosing.offers_replay(access.user_of(request), here, there),
        "is_amended": here.amendments.exists() or there.amendments.exists(),
    }
    return render(request, "audit/comparing/comparison.html", context)


@never_cache
@require_safe
def download(request: HttpRequest, pk: int, other_id: int) -> HttpResponse:
    both = _fetch_both(request, pk, other_id)
    if _veiling(request, *both):
        return _back_to_cases(request, pk, other_id)
    user = access.user_of(request)
    for campaign in both:
        unseen = campaign.cases.exclude(source__in=user.unblindings.values("source"))
        judging.note_unblinding(campaign, user, unseen.only("source", "campaign"))
    table = spreadsheet.csv_of(_compare(request, *both))
    return attachment(table, f"comparison-{pk}-{other_id}.csv", "text/csv; charset=utf-8")


@require_POST
def reveal(request: HttpRequest, pk: int, other_id: int) -> HttpResponse:
    for campaign in _fetch_both(request, pk, other_id):
        veil.lift(request, campaign)
    return _back_to_cases(request, pk, other_id)


def _fetch_both(request: HttpRequest, pk: int, other_id: int) -> tuple[Campaign, Campaign]:
    here = fetch_launched(request, pk)
    return here, get_object_or_404(choosing.comparable(access.user_of(request), here), pk=other_id)


def _compare(request: HttpRequest, here: Campaign, there: Campaign) -> Comparison:
    return compare(here, there, frozen="frozen" in request.GET)


def _veiling(request: HttpRequest, *campaigns: Campaign) -> Campaign | None:
    """The cases are the same on both sides, so either study hides them all."""
    return next((campaign for campaign in campaigns if veil.hides_cases(request, campaign)), None)


def _back_to_cases(request: HttpRequest, pk: int, other_id: int) -> HttpResponse:
    return redirect(reverse("campaigns:comparison", args=[pk, other_id], query=request.GET, fragment="pairs"))


def _pairs(request: HttpRequest, compared: Comparison) -> dict[str, Any]:
    if (selection := SELECTIONS.get(request.GET.get("show", CHANGED))) is None:
        raise Http404
    if veiling := _veiling(request, compared.here, compared.there):
        return {"selection": selection, "veiling": veiling}
    page = Paginator(compared.pairing.pairs(selection.wanted), PAIRS_ON_A_PAGE).get_page(
        request.GET.get("page")
    )
    here = _shown(request, compared.here, [own for own, _ in page], compared.frozen)
    there = _shown(request, compared.there, [other for _, other in page], compared.frozen)
    return {"selection": selection, "page": page, "pairs": list(zip(here, there, strict=True))}


def _shown(
    request: HttpRequest, campaign: Campaign, indexes: list[int], frozen: bool
) -> list[tuple[Case, str]]:
    """Each case with the state by which it was compared."""
    cases = {case.index: case for case in campaign.cases.filter(index__in=indexes).select_related("witness")}
    if cases:
        judging.note_unblinding(campaign, access.user_of(request), cases.values())
    return [(cases[at], cases[at].frozen_state if frozen else cases[at].state) for at in indexes]
