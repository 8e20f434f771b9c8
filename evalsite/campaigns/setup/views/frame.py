"""What the steps' pages share: who may open them, and the navigation between them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django_htmx.http import HttpResponseClientRedirect

from evalsite.campaigns import access
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import editing, presets, steps
from evalsite.campaigns.setup.fields import Slot, value_at
from evalsite.campaigns.setup.steps import Step

TITLES = {
    Step.SYSTEM: "Model and data",
    Step.CHOOSE: "Choose a test and launch",
    Step.THREAT: "Cases and threat",
    Step.STUDY: "Study design",
    Step.REVIEW: "Review and launch",
}

DraftView = Callable[[HttpRequest, Campaign], HttpResponse]


@dataclass(frozen=True)
class StepLink:
    title: str
    url: str
    is_current: bool
    is_done: bool


def draft_view(view: DraftView) -> Callable[[HttpRequest, int], HttpResponse]:
    """Gives the view a draft that the user evaluates. Once it is launched, every tab is sent to its result."""

    @wraps(view)
    def guarded(request: HttpRequest, pk: int) -> HttpResponse:
        campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
        try:
            return view(request, campaign) if campaign.is_draft else _frozen(request, campaign)
        except editing.Frozen:
            return _frozen(request, campaign)
        except Campaign.DoesNotExist:
            raise Http404 from None

    return guarded


def is_htmx(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def go_to(request: HttpRequest, route: str, campaign: Campaign) -> HttpResponse:
    url = reverse(route, args=[campaign.pk])
    return HttpResponseClientRedirect(url) if is_htmx(request) else redirect(url)


def after_saving(request: HttpRequest, draft: Campaign, here: Step, onward: Step) -> HttpResponse:
    if "save" in request.POST:
        messages.success(request, "Draft saved.")
        return go_to(request, here, draft)
    return go_to(request, onward, draft)


def warn_of_broken_pins(request: HttpRequest, names: list[str]) -> None:
    for name in names:
        notice = (
            f"The campaign file pinned {name} to another hash. The draft now uses the file that you chose."
        )
        messages.warning(request, notice)


def is_in_use(slots: list[Slot], document: dict[str, Any]) -> bool:
    """Whether the fold that holds these should be open."""
    return any(slot.has_errors or value_at(document, slot.place) for slot in slots)


def render_step(
    request: HttpRequest, step: Step, draft: Campaign | None, context: dict[str, Any]
) -> HttpResponse:
    unfinished = steps.first_unfinished(draft) if draft else Step.SYSTEM
    is_short = step is Step.CHOOSE or (step is Step.SYSTEM and not (draft and presets.is_hand_made(draft)))
    frame = {
        "campaign": draft,
        "step_title": TITLES[step],
        "steps": (_short_links if is_short else _links)(step, draft, unfinished),
        "may_export": unfinished in (Step.STUDY, Step.REVIEW),
    }
    return render(request, f"campaigns/setup/{step.name.lower()}.html", frame | context)


def _short_links(current: Step, draft: Campaign | None, unfinished: Step) -> list[StepLink]:
    has_system = unfinished is not Step.SYSTEM
    return [
        StepLink(
            TITLES[step],
            reverse(step, args=[draft.pk]) if draft and has_system else "",
            is_current=step is current,
            is_done=has_system and step is Step.SYSTEM,
        )
        for step in (Step.SYSTEM, Step.CHOOSE)
    ]


def _links(current: Step, draft: Campaign | None, unfinished: Step) -> list[StepLink]:
    taken = steps.steps_of(draft, unfinished)
    reached = taken.index(unfinished)
    links = [
        StepLink(
            TITLES[step],
            reverse(step, args=[draft.pk]) if draft and position <= reached else "",
            is_current=step is current,
            is_done=position < reached,
        )
        for position, step in enumerate(taken)
    ]
    if draft and not draft.is_text and value_at(draft.draft, steps.DEVELOPMENT):
        url = reverse("campaigns:develop", args=[draft.pk]) if links[-1].url else ""
        links.insert(-1, StepLink("Develop (optional)", url, is_current=False, is_done=draft.trials.exists()))
    return links


def _frozen(request: HttpRequest, campaign: Campaign) -> HttpResponse:
    if request.method == "POST":
        notice = "This campaign has been launched, so its set-up is frozen. Clone it to try other settings."
        messages.warning(request, notice)
    return go_to(request, "campaigns:result", campaign)
