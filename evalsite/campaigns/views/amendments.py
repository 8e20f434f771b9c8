import tempfile
from dataclasses import dataclass
from pathlib import Path

from django.contrib import messages
from django.http import FileResponse, Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from evalsite.campaigns import access, judging
from evalsite.campaigns.amending import archives, batch_export, batch_import, reruns
from evalsite.campaigns.models import Campaign, Status
from evalsite.campaigns.views.fetching import fetch_launched
from evalsite.campaigns.views.forms import BatchForm, TimeLimitForm
from solver.errors import InputError


@dataclass(frozen=True)
class Offer:
    rerun: reruns.Rerun
    cases: int
    time_limit: float


def offers(campaign: Campaign) -> list[Offer]:
    if not (campaign.provable and campaign.status == Status.FINISHED):
        return []
    return [
        Offer(rerun, len(reruns.cases_for(campaign, rerun)), reruns.usual_time_limit(campaign, rerun))
        for rerun in reruns.RERUNS.values()
    ]


@require_POST
def rerun(request: HttpRequest, pk: int, name: str) -> HttpResponse:
    campaign, form = access.fetch_campaign(request, pk, access.EVALUATORS), TimeLimitForm(request.POST)
    if name not in reruns.RERUNS:
        raise Http404
    try:
        if not form.is_valid():
            raise InputError(f"Seconds for each case: {form.errors['time_limit'][0]}")
        if not reruns.start(
            campaign, reruns.RERUNS[name], form.cleaned_data["time_limit"], access.user_of(request)
        ):
            messages.info(request, "No case needs that rerun.")
    except InputError as error:
        messages.error(request, error.message)
    return redirect(campaign)


@require_safe
def export_batch(request: HttpRequest, pk: int) -> FileResponse:
    campaign = _with_batch_form(fetch_launched(request, pk))
    judging.note_unblinding(campaign, access.user_of(request), campaign.cases.only("source", "campaign"))
    archive = tempfile.TemporaryFile()  # noqa: SIM115  (the response closes it)
    with tempfile.TemporaryDirectory() as scratch:
        folder = batch_export.export_batch(campaign, Path(scratch))
        archives.pack(folder, archive)
    archive.seek(0)
    return FileResponse(archive, as_attachment=True, filename=f"{folder.name}.zip")


@require_http_methods(["GET", "HEAD", "POST"])
def import_batch(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _with_batch_form(access.fetch_campaign(request, pk, access.EVALUATORS))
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
    if campaign.is_draft or not batch_export.has_batch_form(campaign):
        raise Http404
    return campaign
