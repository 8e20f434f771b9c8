"""The gallery, on its own page and under the result."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe
from django_htmx.http import replace_url

from evalsite.campaigns import access
from evalsite.campaigns.bridge import judging
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.history import review_log
from evalsite.campaigns.models import Attempt, Campaign
from evalsite.campaigns.reviewing.forms import SampleForm
from evalsite.campaigns.showing import gallery
from evalsite.campaigns.showing.case_filters import SORTS, Selection
from solver.states import State

FIRST_FILTERS = ("state", "label")


@dataclass(frozen=True)
class Control:
    name: str
    title: str
    value: str
    options: dict[str, str] | None
    """None for one that is typed."""

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return list((self.options or {}).items())


@never_cache
@require_safe
def cases(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = fetch_launched(request, pk)
    if request.headers.get("HX-Target") == "gallery":
        return tiles(request, campaign, on_result=False)
    context = gallery_context(request, campaign, on_result=False)
    return render(request, "campaigns/cases.html", frame(request, campaign) | context)


@never_cache
@require_safe
def more_filters(request: HttpRequest, pk: int) -> HttpResponse:
    """Fetched on demand, because listing the methods reads every attempt."""
    campaign = fetch_launched(request, pk)
    selection = Selection.of(campaign, request.GET)
    bases = campaign.cases.exclude(state=State.ERROR).exclude(basis="").values_list("basis", flat=True)
    methods = Attempt.objects.filter(case__campaign=campaign).values_list("method", flat=True)
    found = {"basis": sorted(bases.order_by().distinct()), "method": sorted(methods.order_by().distinct())}
    controls = [
        control
        for name, each in selection.filters.items()
        if name not in FIRST_FILTERS and each.choices != {}
        for control in _controls(selection, name, found.get(name))
    ]
    return render(request, "campaigns/gallery/controls.html", {"controls": controls})


def tiles(request: HttpRequest, campaign: Campaign, *, on_result: bool) -> HttpResponse:
    context = gallery_context(request, campaign, on_result=on_result)
    number = context["leaf"].page.number if "leaf" in context else 1
    query = context["selection"].query(page=number if number > 1 else None)
    response = render(request, "campaigns/gallery.html", context)
    return replace_url(response, context["page_url"] + (f"?{query}" if query else ""))


def gallery_context(request: HttpRequest, campaign: Campaign, *, on_result: bool) -> dict[str, Any]:
    selection = Selection.of(campaign, request.GET)
    page_name = "result" if on_result else "cases"
    context = {
        "campaign": campaign,
        "selection": selection,
        "page_name": page_name,
        "page_url": reverse(f"campaigns:{page_name}", args=[campaign.pk]),
        "tiles_url": reverse("campaigns:gallery" if on_result else "campaigns:cases", args=[campaign.pk]),
        "controls": [
            *(control for name in FIRST_FILTERS for control in _controls(selection, name)),
            Control("sort", "Sort by", selection.sort or "", {"": SORTS["interest"]} | _other_sorts()),
        ],
        "carried": {name: values for name, values in selection.chosen.items() if name not in FIRST_FILTERS},
        "chips": [(words, selection.query(**{name: None})) for name, words in selection.in_words().items()],
    }
    return context | ({"veiled": True} if veil.hides_cases(request, campaign) else _shown(request, selection))


def _shown(request: HttpRequest, selection: Selection) -> dict[str, Any]:
    campaign = selection.campaign
    leaf = gallery.page_of(selection, request.GET.get("page"), request.GET.get("at"))
    if leaf.cases:
        judging.note_unblinding(campaign, access.user_of(request), leaf.cases)
    return {
        "leaf": leaf,
        "case_query": selection.query() or "sort=interest",
        "flagged": set(
            review_log.open_flags(campaign).filter(case__in=leaf.cases).values_list("case", flat=True)
        ),
        "alarmed": set(
            review_log.alarms(campaign).filter(case__in=leaf.cases).values_list("case", flat=True)
        ),
        "sample_form": SampleForm(initial={"filter": selection.query(sort=None)}),
    }


def _other_sorts() -> dict[str, str]:
    return {name: title for name, title in SORTS.items() if name != "interest"}


def _controls(selection: Selection, name: str, found: list[str] | None = None) -> list[Control]:
    """Several choices share one option. Several values of any other filter get a control each."""
    each, values = selection.filters[name], selection.chosen.get(name, [])
    if each.choices is not None:
        joined = ",".join(values)
        options = {"": "Any", **each.choices} | ({joined: each.in_words(values)} if values else {})
        return [Control(name, each.title, joined, options)]
    listed = None if found is None else {"": "Any"} | {value: value for value in [*found, *values]}
    return [Control(name, each.title, value, listed) for value in values or [""]]
