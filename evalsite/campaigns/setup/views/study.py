"""The step that designs the study. It is there only where people are the oracle."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import ValidationError

from evalsite.campaigns import access
from evalsite.campaigns.inputs import attachments, library
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import deployed, design, editing, forecast, shelf, steps
from evalsite.campaigns.setup.fields import attach, value_at, with_values
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.validity.spec import ValiditySpec

PLACED = ("mode", "reads", "disagreement", "judged_cases", "instructions", "expertise", "examples")
BROWSED_PAGE, BROWSED_CLASS = "spares:page", "spares:class"


@require_http_methods(["GET", "POST"])
@frame.draft_view
def study(request: HttpRequest, draft: Campaign) -> HttpResponse:
    reached = steps.first_unfinished(draft)
    if reached in (Step.SYSTEM, Step.THREAT) or Step.STUDY not in steps.steps_of(draft, reached):
        return frame.go_to(request, reached, draft)
    values = design.read(request.POST) if request.method == "POST" else {}
    document = with_values(draft.draft, values)
    if frame.is_htmx(request):
        return _page(request, draft, document, [])
    problems = steps.problems(document, draft.model_file, draft.data_file, attachments.of(draft))
    problems = problems or shelf.problems(draft, document)
    if problems or request.method == "GET":
        return _page(request, draft, document, problems)
    editing.save_values(draft, values)
    return frame.after_saving(request, draft, Step.STUDY, Step.REVIEW)


@require_POST
@frame.draft_view
def needs(request: HttpRequest, draft: Campaign) -> HttpResponse:
    """What the design in the form, saved or not, would take."""
    if (reached := steps.first_unfinished(draft)) in (Step.SYSTEM, Step.THREAT):
        return frame.go_to(request, reached, draft)
    context = _needs(draft, with_values(draft.draft, design.read(request.POST)))
    return render(request, "campaigns/setup/needs.html", context | {"campaign": draft})


def _page(
    request: HttpRequest, draft: Campaign, document: dict[str, Any], problems: list[InputError]
) -> HttpResponse:
    slots = design.slots(document, draft.medium)
    expert = [slot for key, slot in slots.items() if key not in PLACED]
    context = {
        "slots": slots,
        "unplaced": attach(problems, list(slots.values())),
        "has_problems": bool(problems),
        "expert_slots": expert,
        "expert_is_open": any(slot.has_errors for slot in expert),
    }
    context |= _examples(request, draft, document) | _needs(draft, document)
    return frame.render_step(request, Step.STUDY, draft, context)


def _examples(request: HttpRequest, draft: Campaign, document: dict[str, Any]) -> dict[str, Any]:
    """Spare examples are shown only on request, since seeing one unblinds the viewer for it."""
    assert draft.model_file and draft.data_file, "the first step is finished"
    dataset = library.open_labelled(draft.data_file, draft.model_file, value_at(document, "data.classes"))
    names = deployed.class_names(document, draft.model_file, draft.data_file)
    spares = shelf.shelf_of(document, dataset, names, access.user_of(request))
    label = {str(index): index for index in range(len(names))}.get(request.POST.get(BROWSED_CLASS, ""))
    number = next(reversed(request.POST.getlist(BROWSED_PAGE)), None)
    chosen = spares.chosen(value_at(document, design.EXAMPLES) or [])
    return {
        "chosen": chosen,
        "chosen_indexes": [each.index for each in chosen],
        "spare_count": len(spares.indexes),
        "spares": spares.page(label, number) if number else None,
        "class_names": names,
        "browsed_class": label,
    }


def _needs(draft: Campaign, document: dict[str, Any]) -> dict[str, Any]:
    assert draft.data_file, "the first step is finished"
    try:
        spec = ValiditySpec.model_validate(document.get("validity") or {})
    except ValidationError as error:
        return {"needs_problem": str(first_mistake(error))}
    return {
        "forecast": forecast.forecast_of(
            draft, spec, len(shelf.case_indexes(document, draft.data_file.count))
        )
    }
