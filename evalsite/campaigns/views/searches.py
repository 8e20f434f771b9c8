from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.figures.advantage import advantage_of
from evalsite.campaigns.figures.ledger import ledger_of
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame

PAGE_SIZE = 20


@never_cache
@require_safe
def searches(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, user = fetch_launched(request, pk), access.user_of(request)
    advantage, page = advantage_of(campaign), None
    if advantage and not veil.hides_cases(request, campaign):
        page = Paginator(advantage.witnesses, PAGE_SIZE).get_page(request.GET.get("page"))
        judging.note_unblinding(campaign, user, [witness.case for witness in page])
    context = {
        **frame(request, campaign),
        "plan": campaign.particulars.in_effect,
        "advantage": advantage,
        "page": page,
        "ledger": ledger_of(campaign),
    }
    return render(request, "campaigns/searches.html", context)
