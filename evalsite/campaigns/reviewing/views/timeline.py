import re

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.reviewing import chain
from evalsite.campaigns.reviewing.events import Told
from evalsite.campaigns.reviewing.timeline import Stretch, folded, unfolded


@never_cache
@require_safe
def timeline(request: HttpRequest, pk: int) -> HttpResponse:
    """`to` is the newest entry to show. With `from`, the entries between them are shown one by one."""
    campaign = fetch_launched(request, pk)
    head, first = campaign.log.last(), _number(request, "from")
    last = _number(request, "to") or (head.number if head else 0)
    stretch = unfolded(campaign, first, last) if first else folded(campaign, last)
    veiled = veil.hides_cases(request, campaign)
    if not veiled:
        _note_unblinding(request, campaign, stretch)
    context = {
        **frame(request, campaign),
        "head": head,
        "stretch": stretch,
        "first": first,
        "veiled": veiled,
        "checked": chain.check(campaign),
    }
    return render(request, "campaigns/reviewing/timeline.html", context)


@never_cache
@require_safe
def check_chain(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = fetch_launched(request, pk)
    checked = chain.check(campaign, request.GET.get("token", ""))
    context = {"campaign": campaign, "head": campaign.log.last(), "checked": checked}
    return render(request, "campaigns/reviewing/chain.html", context)


def _note_unblinding(request: HttpRequest, campaign: Campaign, stretch: Stretch) -> None:
    if indexes := {row.case for row in stretch.rows if isinstance(row, Told) and row.case is not None}:
        judging.note_unblinding(campaign, access.user_of(request), campaign.cases.filter(index__in=indexes))


def _number(request: HttpRequest, name: str) -> int | None:
    value = request.GET.get(name, "")
    return int(value) if re.fullmatch(r"[0-9]{1,9}", value) else None
