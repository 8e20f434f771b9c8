import tempfile
from dataclasses import fields
from typing import Any
from urllib.parse import urlsplit

from django.contrib import messages
from django.db.models import Count, F, Q
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from adjudication.models import Study
from adjudication.models.outside import Ending, Import, Panel
from adjudication.outside import exports, imports, packing, panels, payroll, receipts
from adjudication.outside.errors import Refused
from adjudication.outside.fates import Fate
from evalsite.accounts import addresses
from evalsite.campaigns import access
from evalsite.campaigns.guards.fetching import fetch_study, frame
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.studying.outside.forms import ExportForm, ImportForm, PanelForm
from evalsite.campaigns.studying.outside.uploads import read_upload
from evalsite.responses import attachment

LISTED = 50


@never_cache
@require_safe
def page(request: HttpRequest, pk: int) -> HttpResponse:
    return _page(request, *_fetch(request, pk))


@require_POST
def save_panel(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = _fetch(request, pk)
    form = PanelForm(request.POST)
    if not form.is_valid():
        return _page(request, campaign, study, panel_form=form)
    panel = panels.set_terms(study, panels.Terms(**form.cleaned_data), access.user_of(request))
    messages.success(
        request, "The link is closed to new participants." if panel.closed else "The link is open."
    )
    return redirect("campaigns:study-outside", pk)


@require_POST
def replace_link(request: HttpRequest, pk: int) -> HttpResponse:
    _, study = _fetch(request, pk)
    panels.replace_link(get_object_or_404(Panel, study=study), access.user_of(request))
    messages.success(request, "The old link no longer works. Give the panel the new one.")
    return redirect("campaigns:study-outside", pk)


@never_cache
@require_safe
def participants(request: HttpRequest, pk: int) -> HttpResponse:
    _, study = _fetch(request, pk)
    return _sheet(payroll.sheet(study), f"{_stem(study)}-participants.csv")


@require_POST
def export(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = _fetch(request, pk)
    form = ExportForm(request.POST)
    if not form.is_valid():
        return _page(request, campaign, study, export_form=form)
    try:
        made = exports.create(study, access.user_of(request), form.cleaned_data["most"])
        messages.success(request, f"Export {made.number} is ready. Download it below.")
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("campaigns:study-outside", pk)


@never_cache
@require_safe
def download(request: HttpRequest, pk: int, number: int) -> FileResponse:
    _, study = _fetch(request, pk)
    made = get_object_or_404(study.exports, number=number)
    file = tempfile.TemporaryFile()  # noqa: SIM115 (the response closes it)
    packing.write_zip(made, file)
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename=f"{_stem(study)}-tasks-{number}.zip")


@require_POST
def import_file(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, study = _fetch(request, pk)
    form = ImportForm(request.POST, request.FILES)
    if not form.is_valid():
        return _page(request, campaign, study, import_form=form)
    try:
        batch = _import(request, study, form.cleaned_data)
    except Refused as refusal:
        name = form.cleaned_data["file"].name
        return _page(request, campaign, study, import_form=form, refusal=refusal, refused_file=name)
    return redirect("campaigns:study-receipt", pk, batch.number)


@require_safe
def receipt(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    campaign, study = _fetch(request, pk)
    batch = get_object_or_404(study.imports, number=number)
    context = frame(request, campaign) | {"batch": batch, "receipt": receipts.receipt_for(batch)}
    return render(request, "campaigns/outside/receipt.html", context)


@require_safe
def receipt_rows(request: HttpRequest, pk: int, number: int) -> HttpResponse:
    _, study = _fetch(request, pk)
    batch = get_object_or_404(study.imports, number=number)
    return _sheet(receipts.sheet(batch), f"{_stem(study)}-import-{number}.csv")


def _fetch(request: HttpRequest, pk: int) -> tuple[Campaign, Study]:
    return fetch_study(request, pk, access.EVALUATORS)


def _import(request: HttpRequest, study: Study, given: dict[str, Any]) -> Import:
    upload = read_upload(given["file"].name, given["file"].read())
    human, by = given["made_by"] == "people", access.user_of(request)
    batch, is_new = imports.take(study, upload, by, human=human, site=given["site"])
    if not is_new:
        messages.info(request, "This file had been imported before, as shown here. Nothing has changed.")
    return batch


def _page(request: HttpRequest, campaign: Campaign, study: Study, **shown: Any) -> HttpResponse:
    context = frame(request, campaign) | _panel_part(request, study) | _files_part(study) | shown
    return render(request, "campaigns/outside/page.html", context | {"study": study})


def _panel_part(request: HttpRequest, study: Study) -> dict[str, Any]:
    panel = Panel.objects.filter(study=study).first()
    if panel is None:
        return {"panel_form": PanelForm()}
    entries, link = payroll.entries(study), addresses.link_for(request, panels.link_to(panel))
    return {
        "panel": panel,
        "panel_form": PanelForm(
            initial={each.name: getattr(panel, each.name) for each in fields(panels.Terms)}
        ),
        "link": link,
        "is_local": urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1"),
        "entered": len(entries),
        "completed": sum(entry.finished == Ending.COMPLETED for entry in entries),
        "entries": entries[-LISTED:],
    }


def _files_part(study: Study) -> dict[str, Any]:
    counted = Count("rows", filter=Q(rows__fate=Fate.COUNTED))
    return {
        "waiting": exports.count_open(study),
        "export_form": ExportForm(),
        "import_form": ImportForm(),
        "exports": study.exports.annotate(size=Count("tasks")).order_by("-number"),
        "imports": study.imports.annotate(size=Count("rows") + F("blank"), counted=counted).order_by(
            "-number"
        ),
    }


def _stem(study: Study) -> str:
    """Raters may see a file's name, so it is the study's and never the campaign's."""
    return study.title.lower().replace(" ", "-")


def _sheet(content: bytes, name: str) -> HttpResponse:
    return attachment(content, name, "text/csv; charset=utf-8")
