from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from evalsite.campaigns import access
from evalsite.campaigns.curves import requesting
from evalsite.campaigns.guards.fetching import fetch_launched
from evalsite.campaigns.models import Campaign
from evalsite.responses import refusal_shown
from solver.errors import InputError


class SweepForm(forms.Form):
    radii = forms.CharField(required=False, max_length=1000)
    time_limit = forms.FloatField(required=False)
    sample = forms.IntegerField(required=False)


@require_POST
def sweep(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = fetch_launched(request, pk, access.EVALUATORS)
    with refusal_shown(request):
        started = requesting.start(
            campaign, _wish(campaign, SweepForm(request.POST)), access.user_of(request)
        )
        messages.info(request, requesting.describe(started.request) if started else requesting.NOTHING_TO_DO)
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if is_ours else campaign)


def _wish(campaign: Campaign, form: SweepForm) -> requesting.Wish:
    for name, errors in form.errors.items():
        raise InputError(f"{form[name].label}: {errors[0]}")
    return requesting.Wish.read(campaign, **form.cleaned_data)
