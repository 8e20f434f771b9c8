import tempfile
from pathlib import Path

from django import forms
from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from evalsite.campaigns import access
from evalsite.campaigns.amending import (
    archives,
    attacks,
    batch_export,
    batch_import,
    candidate_import,
    regeneration,
    reruns,
)
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.views.forms import BatchForm, TimeLimitForm
from evalsite.responses import refusal_shown
from solver.errors import InputError


class CandidatesForm(forms.Form):
    file = forms.FileField(
        label="Candidates",
        help_text="An NPZ file, or a zip of images. Indexes are positions in the data, from 0.",
        widget=forms.FileInput({"accept": ".npz,.zip"}),
    )


@require_POST
def rerun(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    campaign, form = access.fetch_campaign(request, pk, access.EVALUATORS), TimeLimitForm(request.POST)
    if name not in reruns.RERUNS:
        raise Http404
    with refusal_shown(request):
        if not form.is_valid():
            raise InputError(f"Seconds for each case: {form.errors['time_limit'][0]}")
        if not reruns.start(
            campaign, reruns.RERUNS[name], form.cleaned_data["time_limit"], access.user_of(request)
        ):
            messages.info(request, "No case needs that rerun.")
    return redirect(campaign)


@require_POST
def solve_again(request: HttpRequest, pk: int, index: int) -> HttpResponse:
    campaign, rerun = access.fetch_campaign(request, pk, access.EVALUATORS), reruns.SOLVE_ATTESTED
    get_object_or_404(campaign.cases, index=index)
    with refusal_shown(request):
        time_limit = reruns.usual_time_limit(campaign, rerun)
        amendment = reruns.start(campaign, rerun, time_limit, access.user_of(request), only=index)
        messages.info(request, amendment.summary if amendment else "This case is not solver-attested.")
    return redirect("campaigns:case", pk, index)


@require_POST
def attack(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    campaign, suite = fetch_launched(request, pk, access.EVALUATORS), attacks.SUITES.get(name)
    if suite is None:
        raise Http404
    with refusal_shown(request):
        is_wanted = attacks.cases_offered(campaign, suite)
        if not (
            is_wanted and attacks.add_attacks(campaign, suite.search, suite.title, access.user_of(request))
        ):
            messages.info(request, "No case needs those attacks.")
    return redirect(campaign)


@require_POST
def regenerate(request: HttpRequest, pk: int, index: int | None = None) -> HttpResponse:
    campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
    with refusal_shown(request):
        amendment = regeneration.start(campaign, access.user_of(request), index)
        messages.info(request, amendment.summary if amendment else regeneration.NOT_NEEDED)
    return redirect(campaign)


@require_http_methods(["GET", "HEAD", "POST"])
def import_candidates(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = fetch_launched(request, pk, access.EVALUATORS)
    if not candidate_import.can_import(campaign):
        raise Http404
    form = CandidatesForm(request.POST, request.FILES) if request.method == "POST" else CandidatesForm()
    if form.is_valid() and _imported_candidates(request, campaign, form):
        return redirect(campaign)
    return render(request, "campaigns/import_candidates.html", {"campaign": campaign, "form": form})


def _imported_candidates(request: HttpRequest, campaign: Campaign, form: CandidatesForm) -> bool:
    upload = form.cleaned_data["file"]
    try:
        file = candidate_import.read_for(campaign, upload)
        amendment = candidate_import.import_candidates(campaign, file, upload.name, access.user_of(request))
    except InputError as error:
        form.add_error("file", error.message)
    else:
        messages.info(request, amendment.summary if amendment else candidate_import.NOTHING_NEW)
    return not form.errors


@require_safe
def export_batch(request: HttpRequest, pk: int) -> FileResponse:
    campaign = _with_batch_form(fetch_launched(request, pk))
    veil.note_all_seen(request, campaign)
    archive = tempfile.TemporaryFile()  # noqa: SIM115  (the response closes it)
    with tempfile.TemporaryDirectory() as scratch:
        folder = batch_export.export_batch(campaign, Path(scratch))
        archives.pack(folder, archive)
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=f"{folder.name}.zip")


@require_http_methods(["GET", "HEAD", "POST"])
def import_batch(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _with_batch_form(fetch_launched(request, pk, access.EVALUATORS))
    form = BatchForm(initial={"time_limit": reruns.usual_time_limit(campaign, reruns.RETRY_OPEN)})
    if request.method == "POST":
        form = BatchForm(request.POST, request.FILES)
        if form.is_valid() and _imported(request, campaign, form):
            return redirect(campaign)
    return render(request, "campaigns/import_batch.html", {"campaign": campaign, "form": form})


def _imported(request: HttpRequest, campaign: Campaign, form: BatchForm) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "This batch"  # messages about a folder begin with its name
        folder.mkdir()
        try:
            archives.unpack(form.cleaned_data["archive"], folder)
            batch_import.import_batch(
                campaign, folder, form.cleaned_data["time_limit"], access.user_of(request)
            )
        except InputError as error:
            form.add_error("archive", error.message.replace(f"{scratch}/", ""))
    return not form.errors


def _with_batch_form(campaign: Campaign) -> Campaign:
    if not batch_export.has_batch_form(campaign):
        raise Http404
    return campaign
