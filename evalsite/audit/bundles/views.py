"""Downloading a campaign's bundle, and importing another installation's."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from evalsite.artifacts import reachability
from evalsite.audit.bundles.exporting.writing import zipped_bundle
from evalsite.audit.bundles.importing.arrival import import_bundle
from evalsite.campaigns import access, members
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.models import Campaign, Role
from evalsite.campaigns.views.forms import MemberForm
from solver.errors import InputError


class BundleForm(forms.Form):
    bundle = forms.FileField(
        label="Bundle, as a zip",
        help_text="For a folder, or a zip of more than 1 GB, run counterproof import on the server.",
        widget=forms.FileInput({"accept": ".zip,application/zip"}),
    )


class AuditorForm(MemberForm):
    role = None  # type: ignore[assignment]


@never_cache
@require_safe
def page(request: HttpRequest, pk: int) -> HttpResponse:
    return _page(request, _fetch(request, pk), AuditorForm())


@never_cache
@require_POST
def download(request: HttpRequest, pk: int) -> HttpResponse | StreamingHttpResponse:
    """It holds every case's label and every answer, so whoever takes it is unblinded."""
    campaign = _fetch(request, pk)
    if veil.hides_cases(request, campaign):
        if "reveal" not in request.POST:
            return redirect("campaigns:bundle", pk)
        veil.lift(request, campaign)
    reachability.require_reachable()  # once the download has begun, no page can say why it broke off
    veil.note_all_seen(request, campaign)
    disposition = content_disposition_header(True, f"{slugify(campaign.name)[:80] or 'campaign'}-bundle.zip")
    return StreamingHttpResponse(
        zipped_bundle(campaign), "application/zip", headers={"Content-Disposition": disposition}
    )


@require_POST
def share(request: HttpRequest, pk: int) -> HttpResponse:
    """An imported campaign has no evaluator to manage its people, so its auditors may add others."""
    campaign, form = _fetch(request, pk), AuditorForm(request.POST)
    if not campaign.is_imported:
        raise Http404
    if not form.is_valid():
        return _page(request, campaign, form)
    user = form.cleaned_data["username"]
    members.grant(campaign, user, Role.AUDITOR, access.user_of(request))
    messages.success(request, f"{user.username} can now audit this campaign.")
    return redirect("campaigns:bundle", pk)


@require_POST
def unshare(request: HttpRequest, pk: int, membership_id: int) -> HttpResponse:
    campaign, by = _fetch(request, pk), access.user_of(request)
    user = get_object_or_404(campaign.memberships, pk=membership_id).user
    if not campaign.is_imported:
        raise Http404
    members.revoke(campaign, user, Role.AUDITOR, by)
    messages.success(request, f"{user.username} no longer has the auditor role.")
    return redirect("home") if user == by else redirect("campaigns:bundle", pk)


@require_http_methods(["GET", "HEAD", "POST"])
def upload(request: HttpRequest) -> HttpResponse:
    form = BundleForm(request.POST, request.FILES) if request.method == "POST" else BundleForm()
    if form.is_valid():
        file = form.cleaned_data["bundle"]  # Django has written any but a small one to disk as it came.
        try:
            return redirect(import_bundle(file.file, access.user_of(request), file.name))
        except InputError as error:
            form.add_error("bundle", str(error))
    return render(request, "audit/bundles/import.html", {"form": form})


def _fetch(request: HttpRequest, pk: int) -> Campaign:
    campaign = fetch_launched(request, pk)
    if campaign.trial_of_id:
        raise Http404
    return campaign


def _page(request: HttpRequest, campaign: Campaign, form: AuditorForm) -> HttpResponse:
    context: dict[str, Any] = {
        **frame(request, campaign),
        "veiled": veil.hides_cases(request, campaign),
        "head": campaign.log.defer("facts").last(),
        "cases": campaign.cases.count(),
    }
    if campaign.is_imported:
        context |= {
            "arrival": campaign.log.filter(event="import").last(),
            "auditors": campaign.memberships.select_related("user").order_by("user__username"),
            "form": form,
        }
    return render(request, "audit/bundles/bundle.html", context)
