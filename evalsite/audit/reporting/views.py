import json
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from evalsite.audit.reporting import rendering, showing, spreadsheet
from evalsite.audit.reporting.case_lists import Links
from evalsite.campaigns import access
from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.curves import requesting
from evalsite.campaigns.deriving.counts import Document
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.models import Campaign
from evalsite.responses import attachment

TYPES = {"html": "text/html", "csv": "text/csv", "json": "application/json"}
SLOTS = "sweep_panel", "withheld", "loading", "signing"


@never_cache
@require_safe
def report(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, user = fetch_launched(request, pk), access.user_of(request)
    if "swept" in request.GET and request.GET["swept"] == requesting.stamp_of(campaign):
        return HttpResponse(status=204)
    document = showing.for_page(campaign, wait="whole" in request.GET)
    veiled = veil.hides_cases(request, campaign)
    if veiled:
        document |= {"examples": []}
    showing.note_what_is_shown(campaign, user, document)
    context = {
        **frame(request, campaign),
        "report": document,
        "veiled": veiled,
        "excluded_since": reuse.excluded_since(campaign),
    }
    links = Links(reverse("campaigns:cases", args=[pk]))
    body = rendering.body_of(document, campaign.protocol, links, **_slots(request, context))
    return render(request, "audit/report/page.html", context | {"body": body})


@never_cache
@require_safe
def export(request: HttpRequest, pk: int, kind: str) -> HttpResponse:
    """The HTML and the JSON name cases with their labels. The CSV names none."""
    campaign = fetch_launched(request, pk)
    if kind not in TYPES:
        raise Http404
    if kind != "csv" and veil.hides_cases(request, campaign):
        return redirect("campaigns:report", pk)
    document = showing.for_export(campaign)
    if kind != "csv":
        showing.note_what_is_shown(campaign, access.user_of(request), document)
    name = f"{slugify(campaign.name) or 'campaign'}-report-{document['version']}.{kind}"
    return attachment(_written(campaign, document, kind), name, f"{TYPES[kind]}; charset=utf-8")


def _slots(request: HttpRequest, context: dict[str, Any]) -> dict[str, Any]:
    """Forms need the site's own templates, which the report's cannot include."""
    parts = {name: render_to_string(f"audit/report/{name}.html", context, request) for name in SLOTS}
    return {name: part for name, part in parts.items() if part.strip()}


def _written(campaign: Campaign, document: Document, kind: str) -> str:
    if kind == "html":
        return rendering.html_of(document, campaign.protocol)
    return spreadsheet.csv_of(document) if kind == "csv" else f"{json.dumps(document, indent=2)}\n"
