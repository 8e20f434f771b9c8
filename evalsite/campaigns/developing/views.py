from collections.abc import Callable
from functools import wraps
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from evalsite.campaigns import access
from evalsite.campaigns.developing import comparison, designing, presets, trials
from evalsite.campaigns.figures import progress
from evalsite.campaigns.guards.fetching import frame
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.setup import steps
from evalsite.responses import fingerprint
from solver.errors import InputError
from solver.protocol import Protocol, SearchSpec
from solver.selection import development_cases, select_cases


class CasesForm(forms.Form):
    development = forms.CharField(
        label="Development cases",
        max_length=10_000,
        help_text='Counted from 0, with the end left out: "900:1000". Join parts with commas.',
    )
    cases = forms.CharField(
        label="Held-out cases",
        required=False,
        max_length=10_000,
        help_text="Leave it empty for all the others.",
    )


@never_cache
@require_safe
def develop(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch_campaign(request, pk, access.INSPECTORS)
    if campaign.is_draft:
        campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
    if campaign.trial_of_id:
        return redirect("campaigns:develop", campaign.trial_of_id)
    if request.GET.get("version") == _version(campaign):
        return HttpResponse(status=204)
    return _page(request, campaign)


def _action(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Gives the view a campaign that the user evaluates, and shows any refusal on its Develop page."""

    @require_POST
    @wraps(view)
    def guarded(request: HttpRequest, pk: int, **parameters: Any) -> HttpResponse:
        campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
        try:
            return view(request, campaign, **parameters)
        except InputError as error:
            messages.error(request, error.message[:1].upper() + error.message[1:])
            return redirect("campaigns:develop", pk)

    return guarded


@_action
def set_cases(request: HttpRequest, draft: Campaign) -> HttpResponse:
    form = CasesForm(request.POST)
    try:
        if form.is_valid():
            designing.set_cases(draft, **form.cleaned_data)
    except InputError as error:
        if not error.place.startswith("data."):
            raise
        form.add_error("cases" if error.place == "data.cases" else "development", error.message)
    return _page(request, draft, form) if form.errors else redirect("campaigns:develop", draft.pk)


@_action
def start(request: HttpRequest, draft: Campaign, name: str) -> HttpResponse:
    for preset in presets.presets_for(drafts.protocol_of(draft)):
        if preset.name == name:
            return _start_once(request, draft, dict(preset.search), preset.title)
    raise Http404


@_action
def repeat(request: HttpRequest, draft: Campaign, trial_id: int) -> HttpResponse:
    trial = _fetch_trial(draft, trial_id)
    search = dict.fromkeys(SearchSpec.model_fields) | trial.protocol.document()["search"]
    return _start_once(request, draft, search, trial.name)


@_action
def adopt(request: HttpRequest, draft: Campaign, trial_id: int) -> HttpResponse:
    trial = _fetch_trial(draft, trial_id)
    designing.adopt(draft, trial, access.user_of(request))
    messages.success(request, f"The draft now has the attacks of “{trial.name}”. Launching freezes them.")
    return redirect(steps.Step.REVIEW.value, draft.pk)


def _start_once(request: HttpRequest, draft: Campaign, search: dict[str, Any], title: str) -> HttpResponse:
    protocol = drafts.protocol_of(draft)
    if not presets.has_run(search, protocol, comparison.trials_of(draft, protocol)):
        trials.start(draft, search, title, access.user_of(request))
    return redirect("campaigns:develop", draft.pk)


def _fetch_trial(draft: Campaign, trial_id: int) -> Campaign:
    return get_object_or_404(draft.trials.exclude(status=Status.DRAFT), pk=trial_id)


def _page(request: HttpRequest, campaign: Campaign, form: CasesForm | None = None) -> HttpResponse:
    if campaign.is_draft and steps.first_unfinished(campaign) is not steps.Step.REVIEW:
        messages.info(request, "Attacks can be tried once the draft has a system, data and a threat.")
        return redirect(campaign)
    version, protocol = _version(campaign), drafts.protocol_of(campaign)
    tried = comparison.trials_of(campaign, protocol)
    context = {
        **frame(request, campaign),
        "version": version,
        "trials": tried,
        "strongest": comparison.strongest(tried),
        "headline": comparison.headline(tried),
        "is_live": any(trial.is_under_way for trial in tried),
        "unattended": any(progress.seems_unattended(trial.campaign) for trial in tried),
        "is_random": any(trial.results.expected for trial in tried),
        "presets": [
            (preset, presets.has_run(preset.search, protocol, tried))
            for preset in presets.presets_for(protocol)
        ],
        **_cases(campaign, protocol, form),
    }
    return render(request, "campaigns/developing/develop.html", context)


def _cases(campaign: Campaign, protocol: Protocol, form: CasesForm | None) -> dict[str, Any]:
    assert campaign.data_file, "a whole protocol names it"
    data, count = protocol.data, campaign.data_file.count
    development, cases = (
        (data.development, data.cases) if data.development else designing.suggested_cases(data.cases, count)
    )
    return {
        "form": form or CasesForm(initial={"development": development, "cases": cases}),
        "examples": count,
        "development": len(development_cases(data.development, count)),
        "held_out": len(select_cases(data.cases, data.development, count)),
    }


def _version(campaign: Campaign) -> str:
    """Changes whenever the comparison would, so that a page is left alone while nothing happens."""
    marks = [
        (trial.pk, trial.status, trial.log.count(), trial.diagnoses.count(), progress.seems_unattended(trial))
        for trial in campaign.trials.order_by("pk")
    ]
    return fingerprint(marks)
