"""What can be done to a campaign's set-up as a whole: resume, clone, delete, export and import it."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from evalsite.campaigns import access
from evalsite.campaigns.inputs import drafts
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import editing, importing, presets, steps
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.campaign_file import read_campaign_file, write_campaign_file
from solver.errors import InputError
from solver.protocol import Protocol
from solver.toml_text import LARGEST_BYTES


class ImportForm(forms.Form):
    file = forms.FileField(
        label="Campaign file", help_text="A TOML file, exported from here or written by hand."
    )

    def clean_file(self) -> Protocol:
        try:
            return read_campaign_file(self.cleaned_data["file"].read(LARGEST_BYTES + 1))
        except InputError as error:
            raise forms.ValidationError(str(error)) from None


@require_GET
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    if not access.fetch_campaign(request, pk, access.INSPECTORS).is_draft:
        return redirect("campaigns:result", pk)
    draft = access.fetch_campaign(request, pk, access.EVALUATORS)
    step = steps.first_unfinished(draft)
    return redirect((step if step is Step.SYSTEM or presets.is_hand_made(draft) else Step.CHOOSE).value, pk)


@require_POST
def clone(request: HttpRequest, pk: int) -> HttpResponse:
    copy = editing.clone(access.fetch_campaign(request, pk, access.EVALUATORS), access.user_of(request))
    messages.success(
        request, "This is a new draft with the same set-up. Change what you like, then launch it."
    )
    return frame.go_to(request, Step.SYSTEM, copy)


@require_http_methods(["GET", "POST"])
@frame.draft_view
def delete(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if request.method == "GET":
        return render(request, "campaigns/setup/delete.html", {"campaign": draft})
    editing.delete(draft, access.user_of(request))
    messages.success(request, f"Deleted the draft “{draft.name}”.")
    return redirect("home")


@require_GET
def export(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch_campaign(request, pk, access.INSPECTORS)
    try:
        text = write_campaign_file(drafts.protocol_of(campaign))
    except InputError:
        messages.error(request, "A draft can be exported once it has a model, data and a threat.")
        return redirect(campaign if access.is_evaluator(access.user_of(request), campaign) else "home")
    response = HttpResponse(text, content_type="application/toml; charset=utf-8")
    name = f"{slugify(campaign.name)[:80] or 'campaign'}.toml"
    response["Content-Disposition"] = content_disposition_header(as_attachment=True, filename=name) or ""
    return response


@require_http_methods(["GET", "POST"])
def import_file(request: HttpRequest) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if not form.is_valid():
        return render(request, "campaigns/setup/import.html", {"form": form})
    draft = importing.import_protocol(form.cleaned_data["file"], access.user_of(request))
    messages.success(request, "Imported as a draft.")
    return redirect(draft)
