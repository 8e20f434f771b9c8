"""The first step: a name, the model, the data, and whatever surrounds the model."""

import re
from dataclasses import replace
from typing import Any, TypeGuard

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from evalsite.campaigns import access
from evalsite.campaigns.inputs import attachments, drafts
from evalsite.campaigns.inputs.attachments import Attached
from evalsite.campaigns.inputs.deliveries import INPUTS, LABELS, MODEL, READING_PLACES
from evalsite.campaigns.models import Campaign, Upload
from evalsite.campaigns.setup import editing, holding, importing, presets, steps, tailoring, uploads
from evalsite.campaigns.setup.fields import Entry, Option, Slot, attach, value_at, with_values
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver import plugins
from solver.errors import Ambiguous, InputError
from solver.models import is_reference

FILE_FIELDS = {
    MODEL: (
        "Model file",
        "An ONNX file, with its .onnx.data if it has one, or the zipped folder of a Hugging Face classifier.",
    ),
    INPUTS: (
        "Texts or images file",
        "Pictures: zip their folder first, with a subfolder for each class or a table of labels. Arrays: NPZ, NPY, "
        "IDX, MAT, HDF5, Parquet, CIFAR's batches, or CSV with a row for each image. Texts: CSV, TSV, xlsx or "
        "JSON Lines, with a column of labels.",
    ),
    LABELS: ("Labels file", "Only needed for images whose file carries no labels: IDX, NPY, MAT or a table."),
}
PLACED = {
    "name": "name",
    "model": MODEL,
    "reference": uploads.REFERENCE,
    "inputs": INPUTS,
    "labels": LABELS,
    "classes": "data.classes",
    "stages": "system.stages",
    "aggregate": "system.aggregate",
    "reject": "system.reject",
    "development": steps.DEVELOPMENT,
}
CLASSES, OUTPUTS = "data.classes", "system.outputs"
PIPELINE = ("system.stages", "system.reject")
IMAGE_DETECTORS = ("squeeze",)
PREVIEW = "preview"
NAME_HELP = "It heads the report. People who judge failures never see it."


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
    files = uploads.Files(draft.model_file, draft.data_file)
    if is_reference(awaited := importing.awaited_files(draft).get(MODEL, "")):
        files.reference = awaited
    if draft.data_file is None:
        files.answers = {place: name for place in READING_PLACES if (name := value_at(draft.draft, place))}
    problems = steps.system_problems(draft.draft, draft.model_file, draft.data_file, attachments.of(draft))
    return _page(request, draft, holding.document_of(draft, access.user_of(request)), files, problems)


def _submit(request: HttpRequest, draft: Campaign | None) -> HttpResponse:
    form = holding.posted(request)
    values = steps.read_first_step(form)
    document = with_values(draft.draft if draft else {}, values)
    if frame.is_htmx(request):
        return _page(request, draft, document, uploads.selected(request), [])
    files = uploads.receive(request, draft, form)
    if isinstance(files, Upload):
        return redirect("campaigns:upload", files.pk)
    attached = holding.attached_in(values, access.user_of(request))
    problems = [
        *files.problems,
        *steps.system_problems(document, files.model_file, files.data_file, attached),
    ]
    if request.POST.get("save") in (None, PREVIEW):
        problems += files.missing()
    if problems:
        return _page(request, draft, document, files, problems)
    draft = _save(request, draft, values, files, attached)
    if request.POST.get("save") == PREVIEW:
        return redirect(f"{reverse(Step.SYSTEM, args=[draft.pk])}?{PREVIEW}#pipeline")
    draft.refresh_from_db()
    onward = Step.THREAT if presets.is_hand_made(draft) else Step.CHOOSE
    return frame.after_saving(request, draft, Step.SYSTEM, onward)


def _save(
    request: HttpRequest,
    draft: Campaign | None,
    values: dict[str, Any],
    files: uploads.Files,
    attached: Attached,
) -> Campaign:
    chosen = files.model_file, files.data_file
    if files.model_file and not values["name"]:
        values = values | {"name": files.model_file.name[: Campaign._meta.get_field("name").max_length]}
    if draft is None:
        return drafts.create_draft(with_values({}, values), *chosen, access.user_of(request), attached)
    replaced = importing.broken_pins(draft, *chosen, attached)
    editing.save_system(draft, values, *chosen, attached)
    frame.warn_of_broken_pins(request, replaced)
    return draft


def _page(
    request: HttpRequest,
    draft: Campaign | None,
    document: dict[str, Any],
    files: uploads.Files,
    problems: list[InputError],
) -> HttpResponse:
    slots = _slots(_with_names_to_order(document, files, problems), files)
    user = access.user_of(request)
    question = next((each for each in problems if _is_a_question(each)), None)
    if question:
        del slots[question.place]
    others = [each for each in problems if not (question and each.place == question.place)]
    problems = [InputError(uploads.in_the_forms_words(each.message), each.place) for each in others]
    context = {
        "unplaced": attach(problems, list(slots.values())),
        "has_problems": bool(problems),
        "question": question and _question_slot(question),
        "reading_slots": [slots[at] for at in READING_PLACES if at in slots],
        "unfinished": Upload.objects.filter(user=user, draft=draft, is_collected=False).order_by("pk").last(),
        "awaited": _awaited_here(draft) if draft and request.method == "GET" else [],
        "files": files,
        "stored_models": access.models_of(user),
        "stored_data": access.data_of(user),
        "shows_stages": not files.is_text or bool(value_at(document, "system.stages")),
        "reading_is_open": bool(files.answers) or any(_is_about_data(each) for each in problems),
        "is_random": tailoring.is_random(document),
        "wants_preview": PREVIEW in request.GET or request.POST.get("save") == PREVIEW,
    }
    return frame.render_step(request, Step.SYSTEM, draft, context | _arranged(slots, document))


def _is_about_data(problem: InputError) -> bool:
    names_a_field = any(f"“{entry.title}”" in problem.message for entry in uploads.reading_entries())
    return problem.place in READING_PLACES or names_a_field


def _is_a_question(problem: InputError) -> TypeGuard[Ambiguous]:
    return isinstance(problem, Ambiguous) and problem.place in (*READING_PLACES, OUTPUTS)


def _question_slot(question: Ambiguous) -> Slot:
    """The choices take the place of any advice to set the key."""
    options = [Option(value, meaning) for value, meaning in question.choices.items()]
    sentences = re.split(r"(?<=[.?]) ", question.message)
    advice = (question.place, f"{question.place.rpartition('.')[2]} = ", "In Python")
    asked = (
        " ".join(each for each in sentences if not any(words in each for words in advice)) or question.message
    )
    return Slot(question.place, uploads.in_the_forms_words(asked), "", "question", options=options)


def _with_names_to_order(
    document: dict[str, Any], files: uploads.Files, problems: list[InputError]
) -> dict[str, Any]:
    """Where the data's own class names have to be put in the model's order, they need no typing."""
    is_asked = any(each.place == CLASSES for each in problems) and not value_at(document, CLASSES)
    names = files.data_file.class_names if files.data_file and is_asked else None
    return with_values(document, {CLASSES: names}) if names else document


def _awaited_here(draft: Campaign) -> list[str]:
    awaited = importing.awaited_files(draft)
    return [name for place, name in awaited.items() if steps.step_of(place) is Step.SYSTEM]


def _slots(document: dict[str, Any], files: uploads.Files) -> dict[str, Slot]:
    entries = steps.entries(Step.SYSTEM)
    if value_at(document, "system.reject"):
        entries.append(steps.development_entry())
    slots = {place: _file_slot(place, files) for place in FILE_FIELDS}
    slots |= {entry.place: _slot(entry, document) for entry in entries}
    slots["system.stages"].refreshes, slots["system.reject"].refreshes = (
        "#aggregate-fields",
        "#calibration-fields",
    )
    if files.is_text:
        tailoring.offer_only(slots["system.reject"], lambda kind: kind not in IMAGE_DETECTORS)
    reading = {entry.place: _reading_slot(entry, files) for entry in uploads.reading_entries()}
    return slots | reading | {uploads.REFERENCE: _reference_slot(files)}


def _reading_slot(entry: Entry, files: uploads.Files) -> Slot:
    """Left empty, so that what was said of one file is not demanded of the next."""
    settled = files.data_file.reading.get(entry.place.removeprefix("data."), "") if files.data_file else ""
    return replace(entry.show(files.answers.get(entry.place)), placeholder=str(settled))


def _arranged(slots: dict[str, Slot], document: dict[str, Any]) -> dict[str, Any]:
    """A key that has no place of its own on the page goes with the further settings."""
    further = [slot for place, slot in slots.items() if place not in (*PLACED.values(), *READING_PLACES)]
    pipeline = [slots[place] for place in PIPELINE if place in slots]
    return {name: slots.get(place) for name, place in PLACED.items()} | {
        "further_slots": further,
        "further_is_open": frame.is_in_use(further, document),
        "pipeline_is_open": frame.is_in_use(pipeline, document),
    }


def _reference_slot(files: uploads.Files) -> Slot:
    installed = ", ".join(f"plugin:{name}" for name in plugins.installed("models"))
    others = (
        f"Or one that is installed here: {installed}."
        if installed
        else "No plug-in models are installed here."
    )
    help_text = f"A Hugging Face classifier of images or of texts, which the server downloads. {others}"
    return Slot(uploads.REFERENCE, "Model name", help_text, "text", files.reference, "hf:owner/name")


def _slot(entry: Entry, document: dict[str, Any]) -> Slot:
    value = value_at(document, entry.place)
    if entry.place == "name":
        return replace(
            entry.show(value or ""), placeholder="The model's name, if you give none", help=NAME_HELP
        )
    return entry.show(value)


def _file_slot(place: str, files: uploads.Files) -> Slot:
    held = files.held.get(place)
    return Slot(place, *FILE_FIELDS[place], "file", options=[Option(held.token, held.name)] if held else [])
