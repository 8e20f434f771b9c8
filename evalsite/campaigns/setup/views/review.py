"""The last step: the preflight checks, the protocol in plain words, and the launch."""

from dataclasses import dataclass
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST

from evalsite.campaigns import access, lifecycle
from evalsite.campaigns.inputs import drafts, held_out
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import estimate, forecast, planned_attacks, steps, summary
from evalsite.campaigns.setup.fields.controls import id_of
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.errors import InputError
from solver.preflight import accuracy
from solver.protocol import document_hash


@dataclass(frozen=True)
class Fix:
    """Where a fault can be put right."""

    step_title: str
    url: str


@require_GET
@frame.draft_view
def review(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if (step := steps.first_unfinished(draft)) is not Step.REVIEW:
        return frame.go_to(request, step, draft)
    return frame.render_step(request, Step.REVIEW, draft, findings(draft))


def findings(draft: Campaign) -> dict[str, Any]:
    """All that is shown of a draft before its launch."""
    try:
        return _findings(draft, drafts.plan(draft))
    except InputError as error:
        return refusal(draft, error)


def refusal(draft: Campaign, error: InputError) -> dict[str, Any]:
    return {"problem": error, "fix": _fix(draft, error.place)}


def _findings(draft: Campaign, plan: drafts.Plan) -> dict[str, Any]:
    # These refuse an overlap, or too few spare examples, now rather than at launch.
    split = held_out.split_of(draft, plan.protocol.data, plan.dataset)
    materials = lifecycle.study_materials(draft, plan, split)
    observed = plan.preflight()
    faults = [found for level in ("blocking", "warning") for found in observed if found.level == level]
    is_blocked = any(found.level == "blocking" for found in faults)
    return {
        "estimate": None if is_blocked else estimate.estimate_of(plan),
        "doubts_accuracy": any(found.code == accuracy.CHECK.code for found in faults),
        "has_unnamed_classes": all(name.isdecimal() for name in plan.protocol.data.classes or ()),
        "forecast": materials and forecast.forecast_of(draft, plan.protocol.validity, len(plan.indexes)),
        "question": summary.question(plan),
        "facts": summary.facts(plan),
        "suites": planned_attacks.suites(plan),
        "notices": [*plan.evaluation.notices, *(materials.notices if materials else ())],
        "faults": [(found, _fix(draft, found.place)) for found in faults],
        "passed": [found for found in observed if found.level == "ok"],
        "is_blocked": is_blocked,
        "may_develop": "attack" in plan.protocol.threat.methods,
        "has_development": bool(plan.protocol.data.development),
        "protocol_sha256": document_hash(plan.protocol.document()),
    }


def _fix(draft: Campaign, place: str) -> Fix:
    step = steps.step_of(place)
    return Fix(frame.TITLES[step], f"{reverse(step, args=[draft.pk])}#{id_of(place)}")


@require_POST
@frame.draft_view
def launch(request: HttpRequest, draft: Campaign) -> HttpResponse:
    """Freezes only the protocol that the evaluator was shown."""
    try:
        if request.POST.get("reviewed") != document_hash(drafts.protocol_of(draft).document()):
            raise InputError("The draft has changed since this page showed it. Review it again.")
        lifecycle.launch(draft, access.user_of(request))
    except InputError as error:
        messages.error(request, str(error))
        return frame.go_to(request, "campaigns:setup", draft)
    return frame.go_to(request, "campaigns:result", draft)
