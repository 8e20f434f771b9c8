from dataclasses import dataclass

from django.contrib import messages
from django.contrib.auth.models import User
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from evalsite.audit.comparing import choosing
from evalsite.campaigns import access
from evalsite.campaigns.amending import replay
from evalsite.campaigns.bridge import reuse
from evalsite.campaigns.guards.fetching import fetch_launched
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import editing
from evalsite.campaigns.setup.steps import Step
from solver.errors import InputError


@dataclass(frozen=True)
class Offer:
    old: Campaign
    misfit: str
    not_reused: str


@never_cache
@require_safe
def choose(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _fetch_own(request, pk)
    context = {
        "campaign": campaign,
        "is_evaluator": True,
        "offers": _offers(access.user_of(request), campaign),
    }
    return render(request, "audit/comparing/replay.html", context)


@require_POST
def start(request: HttpRequest, pk: int, other_id: int) -> HttpResponse:
    campaign, user = _fetch_own(request, pk), access.user_of(request)
    old = get_object_or_404(choosing.comparable(user, campaign), pk=other_id)
    if not choosing.may_replay(user, old):
        raise Http404
    try:
        amendment = replay.start(campaign, old, user)
    except InputError as error:
        messages.error(request, f"Cannot replay “{old.name}”. {error.message}")
        return redirect("campaigns:replay", pk)
    messages.info(request, amendment.summary if amendment else replay.nothing_new(campaign, old))
    return redirect(campaign)


@require_POST
def against_another(request: HttpRequest, pk: int) -> HttpResponse:
    old, user = _fetch_own(request, pk), access.user_of(request)
    with transaction.atomic():
        draft = editing.clone(old, user)
        replay.plan(draft, old, user)
        editing.save_values(draft, replay.settings_for_reuse(old))
    messages.success(
        request,
        f"This draft has the set-up of “{old.name}”. Choose the new model, and launch it. "
        "The old artifacts are replayed as soon as its own searches finish.",
    )
    return redirect(Step.SYSTEM.value, draft.pk)


def _fetch_own(request: HttpRequest, pk: int) -> Campaign:
    campaign = fetch_launched(request, pk, access.EVALUATORS)
    if campaign.trial_of_id:
        raise Http404
    return campaign


def _offers(user: User, campaign: Campaign) -> list[Offer]:
    olds = [option.campaign for option in choosing.options_for(user, campaign)]
    offers = [
        Offer(old, replay.misfit(campaign, old), reuse.why_not(campaign, old))
        for old in olds
        if choosing.may_replay(user, old)
    ]
    return sorted(offers, key=lambda offer: bool(offer.misfit))
