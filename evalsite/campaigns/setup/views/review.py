"""The third step: the protocol in plain words, and the launch."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_POST

from evalsite.campaigns import access, drafts, lifecycle
from evalsite.campaigns.models import Campaign
from evalsite.campaigns.setup import steps, summary
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame
from solver.errors import InputError
from solver.protocol import document_hash


@require_GET
@frame.draft_view
def review(request: HttpRequest, draft: Campaign) -> HttpResponse:
    if (step := steps.first_unfinished(draft)) is not Step.REVIEW:
        return frame.go_to(request, step, draft)
    try:
        plan = drafts.plan(draft)
    except InputError as error:
        return frame.render_step(
            request, Step.REVIEW, draft, {"problem": error, "fix": steps.step_of(error.place)}
        )
    context = {
        "question": summary.question(plan),
        "facts": summary.facts(plan),
        "notices": plan.evaluation.notices,
        "protocol_sha256": document_hash(plan.protocol.document()),
    }
    return frame.render_step(request, Step.REVIEW, draft, context)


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
