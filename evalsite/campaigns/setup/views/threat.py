"""The second step: the cases, the threat and the expert settings."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import ValidationError

from evalsite.campaigns import access, library
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import editing, pictures, steps, suggestions
from evalsite.campaigns.setup.fields import Slot, Ticks, attach, value_at, with_values
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.threats import THREATS

PREVIEWED_SAMPLES = 2


@require_http_methods(["GET", "POST"])
@frame.draft_view
def threat(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if steps.first_unfinished(draft) is Step.SYSTEM:
        return frame.go_to(request, Step.SYSTEM, draft)
    assert draft.data_file, "the first step is finished"
    if request.method == "POST":
        return _submit(request, draft)
    document = suggestions.with_first_choices(draft.draft, draft.data_file)
    return _page(request, draft, document, steps.problems(document, draft.model_file, draft.data_file))


@require_POST
@frame.draft_view
def preview(request: HttpRequest, draft: Campaign) -> HttpResponse:
    """What the threat in the form, saved or not, does to a few examples."""
    if draft.data_file is None:
        return frame.go_to(request, Step.SYSTEM, draft)
    context = _preview(request, draft, _read(request.POST, draft)["threat"])
    return render(request, "campaigns/setup/preview.html", context)


def _submit(request: HttpRequest, draft: Campaign) -> HttpResponse:
    values = _read(request.POST, draft)
    document = with_values(draft.draft, values)
    if frame.is_htmx(request):
        return _page(request, draft, document, [])
    if problems := steps.problems(document, draft.model_file, draft.data_file):
        return _page(request, draft, document, problems)
    editing.save_values(draft, values)
    return frame.after_saving(request, draft, Step.THREAT, Step.REVIEW)


def _read(posted: QueryDict, draft: Campaign) -> dict[str, Any]:
    assert draft.data_file, "both callers check"
    values = {entry.place: entry.read(posted) for entry in steps.entries(Step.THREAT)}
    values["search"] = with_values(values["search"], {"methods": Ticks(()).read(posted, "search.methods")})
    if values["threat"] and posted.get("threat:shown") != values["threat"]["family"]:
        return suggestions.after_change_of_family(values, draft.data_file)
    return values


def _page(
    request: HttpRequest, draft: Campaign, document: dict[str, Any], problems: list[InputError]
) -> HttpResponse:
    slots = {entry.place: entry.show(value_at(document, entry.place)) for entry in steps.entries(Step.THREAT)}
    search = slots["search"]
    search.children = [
        _as_ticks(slot, document) if slot.place == "search.methods" else slot for slot in search.children
    ]
    context = {
        "unplaced": attach(problems, list(slots.values())),
        "has_problems": bool(problems),
        "cases": slots.pop("data.cases"),
        "threat": slots.pop("threat"),
        "expert_slots": list(slots.values()),
        "expert_has_errors": any(slot.has_errors for slot in slots.values()),
    }
    return frame.render_step(
        request, Step.THREAT, draft, context | _preview(request, draft, document.get("threat"))
    )


def _as_ticks(methods: Slot, document: dict[str, Any]) -> Slot:
    """The record takes any names for methods, since which ones exist depends on the threat."""
    family = THREATS.get(value_at(document, "threat.family"))
    offered = family.methods if family else ()
    ticks = replace(
        methods, template=Ticks.template, help="Leave them all ticked unless you are comparing them."
    )
    Ticks(offered).fill(ticks, value_at(document, methods.place) or offered)
    return ticks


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
