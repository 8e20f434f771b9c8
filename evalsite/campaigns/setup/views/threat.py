"""The second step: the cases, the threat, the failure event, the claim and the searches."""

from typing import Any

from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.views.decorators.http import require_http_methods, require_POST
from pydantic import ValidationError

from evalsite.artifacts import store
from evalsite.campaigns import access
from evalsite.campaigns.inputs import attachments, library
from evalsite.campaigns.models import Campaign, DataFile
from evalsite.campaigns.setup import (
    editing,
    holding,
    importing,
    oracles,
    pictures,
    sentences,
    steps,
    suggestions,
    tailoring,
)
from evalsite.campaigns.setup.fields import Slot, attach, value_at, with_values
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.datasets import Dataset
from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.threats import THREATS
from solver.threats.text import Text

PREVIEWED_SAMPLES = 2
PLACED = {
    "cases": "data.cases",
    "development": steps.DEVELOPMENT,
    "threat": "threat",
    "failure": "failure",
    "claim": "claim",
    "methods": tailoring.METHODS,
    "validity": "validity",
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
    return _page(request, draft, document, _own(problems))


@require_POST
@frame.draft_view
def preview(request: HttpRequest, draft: Campaign) -> HttpResponse:
    """What the threat in the form, saved or not, does to a few examples."""
    if draft.data_file is None:
        return frame.go_to(request, Step.SYSTEM, draft)
    context = preview_of(request, draft, _read(request.POST, draft)["threat"])
    return render(request, context["preview_template"], context)


def _submit(request: HttpRequest, draft: Campaign) -> HttpResponse:
    values = oracles.spread(_read(holding.posted(request), draft))
    document = with_values(draft.draft, values)
    if frame.is_htmx(request):
        return _page(request, draft, document, [])
    attached = holding.attached_in(values, access.user_of(request))
    earlier = {
        place: file for place, file in attachments.of(draft).items() if steps.step_of(place) is Step.SYSTEM
    }
    if problems := _own(steps.problems(document, draft.model_file, draft.data_file, {**earlier, **attached})):
        return _page(request, draft, document, problems)
    replaced = importing.broken_pins(draft, None, None, attached)
    editing.save_values(draft, values, attached)
    frame.warn_of_broken_pins(request, replaced)
    onward = Step.STUDY if oracles.asks_people(document) else Step.REVIEW
    return frame.after_saving(request, draft, Step.THREAT, onward)


def _own(problems: list[InputError]) -> list[InputError]:
    """Those of the study's design wait for its step."""
    return [problem for problem in problems if steps.step_of(problem.place) is not Step.STUDY]


def _read(posted: QueryDict, draft: Campaign) -> dict[str, Any]:
    assert draft.data_file, "both callers check"
    values = {entry.place: entry.read(posted) for entry in steps.entries(Step.THREAT)}
    values["search"] = with_values(values["search"], {"methods": tailoring.read_methods(posted)})
    values["validity"] = oracles.read(values["validity"], posted)
    values["claim"] = tailoring.read_claim(values["claim"], draft.draft)
    if values["threat"] and posted.get("threat:shown") != values["threat"]["family"]:
        return suggestions.after_change_of_family(values, draft.data_file)
    return values


def _page(
    request: HttpRequest, draft: Campaign, document: dict[str, Any], problems: list[InputError]
) -> HttpResponse:
    assert draft.data_file, "the first step is finished"
    slots = _slots(document, draft.data_file)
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
        request, Step.THREAT, draft, context | preview_of(request, draft, document.get("threat"))
    )


def _slots(document: dict[str, Any], data_file: DataFile) -> dict[str, Slot]:
    typical = suggestions.typical_threat(value_at(document, "threat.family"), data_file)
    shown = document | {"validity": oracles.as_shown(document, typical)}
    slots = {entry.place: entry.show(value_at(shown, entry.place)) for entry in steps.entries(Step.THREAT)}
    oracles.tailor(slots["validity"], document, typical)
    left_out = [tailoring.METHODS] + ["search.attacks"] * (
        "attack" not in tailoring.offered_methods(document)
    )
    slots["search"].children = [slot for slot in slots["search"].children if slot.place not in left_out]
    tailoring.tailor(list(slots.values()), document)
    tailoring.offer_only(slots["threat"], lambda family: suggestions.suits(family, data_file))
    slots[steps.DEVELOPMENT].is_hidden = data_file.is_text and not slots[steps.DEVELOPMENT].text
    return slots | {tailoring.METHODS: tailoring.methods_slot(document, typical)}


def _has_failure_choices(document: dict[str, Any]) -> bool:
    telling = ("system.reject", "failure.targets", "failure.margin")
    return tailoring.is_random(document) or any(value_at(document, place) for place in telling)


def preview_of(request: HttpRequest, draft: Campaign, parameters: Any) -> dict[str, Any]:
    template = "campaigns/setup/text_preview.html" if draft.is_text else "campaigns/setup/preview.html"
    return {"preview_template": template, **_reach(request, draft, parameters)}


def _reach(request: HttpRequest, draft: Campaign, parameters: Any) -> dict[str, Any]:
    assert draft.data_file, "both callers check"
    if parameters is None or not suggestions.suits(parameters.get("family"), draft.data_file):
        return {"preview_problem": "Choose a threat."}
    try:
        chosen = THREATS.parse(parameters)
    except ValidationError as error:
        return {"preview_problem": str(first_mistake(error))}
    dataset, user = library.open_data(draft.data_file), access.user_of(request)
    try:
        if isinstance(chosen, Text):
            return _edited(chosen, parameters, dataset, user)
        samples = pictures.reveal_samples(dataset, PREVIEWED_SAMPLES, user)
        return {"description": chosen.describe(), "sheet": pictures.contact_sheet(chosen, samples)}
    except InputError as error:
        return {"preview_problem": error.message}


def _edited(threat: Text, parameters: Any, dataset: Dataset, user: User) -> dict[str, Any]:
    attached = holding.attached_in(parameters, user)
    opened = threat.opened({place: store.read(file.sha256) for place, file in attached.items()})
    samples = pictures.reveal_samples(dataset, PREVIEWED_SAMPLES, user)
    return {"description": threat.describe(), "reach": sentences.reach_of(opened, dataset, samples, user)}
