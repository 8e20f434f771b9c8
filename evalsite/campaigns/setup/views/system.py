"""The first step: a name, the model with its stages, and the data."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods

from evalsite.campaigns import access, drafts
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import editing, importing, steps, uploads
from evalsite.campaigns.setup.fields import Entry, Option, Slot, attach, is_within, value_at, with_values
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.errors import InputError

FILE_FIELDS = {
    uploads.MODEL: ("Model file", "An image classifier in ONNX format, with its weights inside."),
    uploads.INPUTS: (
        "Images file",
        "IDX (as MNIST comes, gzipped or not) or NPZ, with values on 0..1 or 0..255.",
    ),
    uploads.LABELS: ("Labels file", "Only needed if the images file carries no labels."),
}


@require_http_methods(["GET", "POST"])
def new(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        return _submit(request, None)
    return _page(request, None, {}, uploads.Files(), [])


@require_http_methods(["GET", "POST"])
@frame.draft_view
def system(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if request.method == "POST":
        return _submit(request, draft)
    problems = steps.system_problems(draft.draft, draft.model_file, draft.data_file)
    return _page(request, draft, draft.draft, uploads.Files(draft.model_file, draft.data_file), problems)


def _submit(request: HttpRequest, draft: Campaign | None) -> HttpResponse:
    values = {entry.place: entry.read(request.POST) for entry in steps.entries(Step.SYSTEM)}
    document = with_values({}, values)
    if frame.is_htmx(request):
        return _page(request, draft, document, uploads.selected(request), [])
    files = uploads.receive(request)
    problems = [*files.problems, *steps.system_problems(document, files.model_file, files.data_file)]
    if "save" not in request.POST:
        problems += files.missing()
    if problems:
        return _page(request, draft, document, files, problems)
    return frame.after_saving(request, _save(request, draft, values, files), Step.SYSTEM, Step.THREAT)


def _save(
    request: HttpRequest, draft: Campaign | None, values: dict[str, Any], files: uploads.Files
) -> Campaign:
    chosen = files.model_file, files.data_file
    if draft is None:
        return drafts.create_draft(with_values({}, values), *chosen, access.user_of(request))
    editing.save_system(draft, values, *chosen)
    for name in importing.broken_pins(draft, *chosen):
        notice = (
            f"The campaign file pinned {name} to another hash. The draft now uses the file that you chose."
        )
        messages.warning(request, notice)
    return draft


def _page(
    request: HttpRequest,
    draft: Campaign | None,
    document: dict[str, Any],
    files: uploads.Files,
    problems: list[InputError],
) -> HttpResponse:
    slots = [_slot(entry, document) for entry in steps.entries(Step.SYSTEM)]
    model, inputs, labels = (_file_slot(place, files) for place in FILE_FIELDS)
    user = access.user_of(request)
    context = {
        "unplaced": attach(problems, [*slots, model, inputs, labels]),
        "has_problems": bool(problems),
        "awaited": importing.awaited_files(draft).values() if draft and not problems else (),
        "files": files,
        "stored_models": access.models_of(user),
        "stored_data": access.data_of(user),
        "name_slots": [slot for slot in slots if slot.place == "name"],
        "system_slots": [model, *(slot for slot in slots if is_within(slot.place, "system"))],
        "data_slots": [inputs, labels, *(slot for slot in slots if is_within(slot.place, "data"))],
    }
    return frame.render_step(request, Step.SYSTEM, draft, context)


def _slot(entry: Entry, document: dict[str, Any]) -> Slot:
    value = value_at(document, entry.place)
    if entry.place == "name":
        return replace(entry.show(value or ""), placeholder=entry.default)
    return entry.show(value)


def _file_slot(place: str, files: uploads.Files) -> Slot:
    held = files.held.get(place)
    return Slot(place, *FILE_FIELDS[place], "file", options=[Option(held.token, held.name)] if held else [])
