from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from evalsite.campaigns import access
from evalsite.campaigns.curves import requesting
from evalsite.campaigns.models import Campaign
from solver.errors import InputError


class SweepForm(forms.Form):
    radii = forms.CharField(required=False, max_length=1000)
    time_limit = forms.FloatField(required=False)
    sample = forms.IntegerField(required=False)


@require_POST
def sweep(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
    if campaign.is_draft:
        raise Http404
    try:
        started = requesting.start(
            campaign, _wish(campaign, SweepForm(request.POST)), access.user_of(request)
        )
        messages.info(request, requesting.describe(started.request) if started else requesting.NOTHING_TO_DO)
    except InputError as error:
        messages.error(request, error.message)
    back = request.POST.get("next", "")
    is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, allowed_hosts=None)
    return redirect(back if is_ours else campaign)


def _wish(campaign: Campaign, form: SweepForm) -> requesting.Wish:
    for name, errors in form.errors.items():
        raise InputError(f"{form[name].label}: {errors[0]}")
    return requesting.Wish.read(campaign, **form.cleaned_data)
