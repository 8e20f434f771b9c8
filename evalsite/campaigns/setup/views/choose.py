"""The short way to a launch: a preset and two numbers, with the review on the same page."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods
from pydantic import ValidationError

from evalsite.campaigns.inputs import attachments
from evalsite.campaigns.inputs.documents import value_at
from evalsite.campaigns.models import Campaign, DataFile
from evalsite.campaigns.setup import deployed, editing, presets, shelf, steps, suggestions
from evalsite.campaigns.setup.fields.controls import Text, spelled
from evalsite.campaigns.setup.presets import Offer
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame, review, threat
from solver.errors import InputError
from solver.mistakes import first_mistake
from solver.threats.linf import LInf

USUAL_CASES = 100
PLAN = "campaigns/setup/chosen.html"


class ChoiceForm(forms.Form):
    preset = forms.ChoiceField()
    count = forms.IntegerField(label="Number of cases", min_value=1)
    epsilon = forms.CharField(label="Largest change to a pixel", required=False)

    def __init__(self, data: Any, offers: list[Offer], **options: Any) -> None:
        super().__init__(data, **options)
        self.fitting = {offer.preset.key: offer.preset for offer in offers if not offer.obstacle}
        self.fields["preset"] = forms.ChoiceField(
            label="Test", choices=[(key, key) for key in self.fitting], required=False
        )

    def clean_epsilon(self) -> Any:
        epsilon = Text(numeric=True).parse(self.cleaned_data["epsilon"])
        preset = self.fitting.get(self.cleaned_data.get("preset", ""))
        try:
            if preset and preset.has_epsilon:
                LInf.model_validate({"epsilon": epsilon})
        except ValidationError as error:
            raise forms.ValidationError(first_mistake(error).message) from None
        return epsilon

    def values(self, document: dict[str, Any], data_file: DataFile) -> dict[str, Any]:
        chosen = self.cleaned_data
        cases = suggestions.some_cases(chosen["count"], value_at(document, steps.DEVELOPMENT), data_file)
        return self.fitting[chosen["preset"]].values(chosen["epsilon"]) | {"data.cases": cases}


@require_http_methods(["GET", "POST"])
@frame.draft_view
def choose(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if steps.first_unfinished(draft) is Step.SYSTEM:
        return frame.go_to(request, Step.SYSTEM, draft)
    assert draft.model_file and draft.data_file, "the first step is finished"
    try:
        system = deployed.system_of(draft.draft, draft.model_file, draft.data_file, attachments.of(draft))
    except InputError as error:
        return frame.render_step(request, Step.CHOOSE, draft, review.refusal(draft, error))
    only = request.POST.get("preset") if frame.is_htmx(request) else None
    offers = presets.offers(system, () if draft.is_text else tuple(draft.data_file.shape), only)
    form = ChoiceForm(request.POST or None, offers, initial=_initial(draft.draft, draft.data_file))
    if form.is_valid() and form.cleaned_data["preset"]:
        editing.save_values(draft, form.values(draft.draft, draft.data_file), {})
        draft.refresh_from_db()
    context: dict[str, Any] = {"campaign": draft, "form": form, "offers": offers}
    context["is_hand_made"] = presets.is_hand_made(draft)
    if not form.errors and form["preset"].value() in form.fitting:
        context |= review.findings(draft) | threat.preview_of(request, draft, draft.draft["threat"])
        context |= {"is_chosen": True, "sheet": context.get("sheet", [])[:1]}
    if frame.is_htmx(request):
        return render(request, PLAN, context)
    return frame.render_step(request, Step.CHOOSE, draft, context)


def _initial(document: dict[str, Any], data_file: DataFile) -> dict[str, Any]:
    preset = presets.followed_by(document)
    epsilon = value_at(document, "threat.epsilon") if preset and preset.has_epsilon else None
    cases = preset and len(shelf.case_indexes(document, data_file.count))
    return {
        "preset": preset and preset.key,
        "count": cases or min(USUAL_CASES, data_file.count),
        "epsilon": spelled(suggestions.usual_epsilon(data_file) if epsilon is None else epsilon),
    }
