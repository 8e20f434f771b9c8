from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evalsite.campaigns.studying.fetching import fetch_study, frame


@never_cache
@require_safe
def overview(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, _ = fetch_study(request, pk)
    return render(request, "campaigns/studying/overview.html", frame(request, campaign))
