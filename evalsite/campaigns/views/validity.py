from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evalsite.campaigns.figures.outcome_counts import outcomes_of
from evalsite.campaigns.figures.validity import figures_of
from evalsite.campaigns.guards.fetching import fetch_launched, frame


@never_cache
@require_safe
def validity(request: HttpRequest, pk: int) -> HttpResponse:
    """It names no case, so it unblinds nobody."""
    campaign = fetch_launched(request, pk)
    context = {
        **frame(request, campaign),
        "validity": figures_of(campaign),
        "outcomes": outcomes_of(campaign),
    }
    return render(request, "campaigns/validity/page.html", context)
