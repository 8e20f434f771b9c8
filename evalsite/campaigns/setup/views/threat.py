"""The second step: the cases, the threat, the failure event, the claim and the searches."""

from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import ValidationError

from evalsite.campaigns import access, attachments, library
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import editing, holding, importing, pictures, steps, suggestions, tailoring
from evalsite.campaigns.setup.fields import Slot, attach, value_at, with_values
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.threats import THREATS

PREVIEWED_SAMPLES = 2
PLACED = {
    "cases": "data.cases",
    "development": steps.DEVELOPMENT,
    "threat": "threat",
    "failure": "failure",
    "claim": "claim",
    "methods": tailoring.METHODS,
}


@require_http_methods(["GET", "POST"])
@frame.draft_view
def threat(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if steps.first_unfinished(draft) is Step.SYSTEM:
        return frame.go_to(request, Step.SYSTEM, draft)
    assert draft.data_file, "the first step is finished"
    if request.method == "POST":
        return _submit(request, draft)
    document = suggestions.with_first_choices(
        holding.document_of(draft, access.user_of(request)), draft.data_file
    )
    problems = steps.problems(document, draft.model_file, draft.data_file, attachments.of(draft))
    return _page(request, draft, document, problems)


@require_POST
@frame.draft_view
def preview(request: HttpRequest, draft: Campaign) -> HttpResponse:
    """What the threat in the form, saved or not, does to a few examples."""
    if draft.data_file is None:
        return frame.go_to(request, Step.SYSTEM, draft)
    context = _preview(request, draft, _read(request.POST, draft)["threat"])
    return render(request, "campaigns/setup/preview.html", context)


def _submit(request: HttpRequest, draft: Campaign) -> HttpResponse:
    values = _read(holding.posted(request), draft)
    document = with_values(draft.draft, values)
    if frame.is_htmx(request):
        return _page(request, draft, document, [])
    attached = holding.attached_in(values, access.user_of(request))
    earlier = {
        place: file for place, file in attachments.of(draft).items() if steps.step_of(place) is Step.SYSTEM
    }
    if problems := steps.problems(document, draft.model_file, draft.data_file, {**earlier, **attached}):
        return _page(request, draft, document, problems)
    replaced = importing.broken_pins(draft, None, None, attached)
    editing.save_values(draft, values, attached)
    frame.warn_of_broken_pins(request, replaced)
    return frame.after_saving(request, draft, Step.THREAT, Step.REVIEW)


def _read(posted: QueryDict, draft: Campaign) -> dict[str, Any]:
    assert draft.data_file, "both callers check"
    values = {entry.place: entry.read(posted) for entry in steps.entries(Step.THREAT)}
    values["search"] = with_values(values["search"], {"methods": tailoring.read_methods(posted)})
    if values["threat"] and posted.get("threat:shown") != values["threat"]["family"]:
        return suggestions.after_change_of_family(values, draft.data_file)
    return values


def _page(
    request: HttpRequest, draft: Campaign, document: dict[str, Any], problems: list[InputError]
) -> HttpResponse:
    slots = _slots(document)
    expert = [slot for place, slot in slots.items() if place not in PLACED.values()]
    context = {name: slots[place] for name, place in PLACED.items()} | {
        "unplaced": attach(problems, list(slots.values())),
        "has_problems": bool(problems),
        "failure_is_open": slots["failure"].has_errors or _has_failure_choices(document),
        "expert_slots": expert,
        "expert_is_open": any(slot.has_errors for slot in expert)
        or bool(value_at(document, "search.attacks")),
    }
    return frame.render_step(
        request, Step.THREAT, draft, context | _preview(request, draft, document.get("threat"))
    )


def _slots(document: dict[str, Any]) -> dict[str, Slot]:
    slots = {entry.place: entry.show(value_at(document, entry.place)) for entry in steps.entries(Step.THREAT)}
    left_out = [tailoring.METHODS] + ["search.attacks"] * (
        "attack" not in tailoring.offered_methods(document)
    )
    slots["search"].children = [slot for slot in slots["search"].children if slot.place not in left_out]
    tailoring.tailor(list(slots.values()), document)
    return slots | {tailoring.METHODS: tailoring.methods_slot(document)}


def _has_failure_choices(document: dict[str, Any]) -> bool:
    telling = ("system.reject", "failure.targets", "failure.margin")
    return tailoring.is_random(document) or any(value_at(document, place) for place in telling)


def _preview(request: HttpRequest, draft: Campaign, parameters: Any) -> dict[str, Any]:
    assert draft.data_file, "both callers check"
    if parameters is None:
        return {"preview_problem": "Choose a threat."}
    try:
        chosen = THREATS.parse(parameters)
    except ValidationError as error:
        return {"preview_problem": str(first_mistake(error))}
    samples = pictures.reveal_samples(
        library.open_data(draft.data_file), PREVIEWED_SAMPLES, access.user_of(request)
    )
    return {
        "description": chosen.describe(),
        "strips": [pictures.reach_of(chosen, sample) for sample in samples],
    }
