from dataclasses import dataclass

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from evalsite.campaigns import access
from evalsite.campaigns.diagnosing import actions
from evalsite.campaigns.diagnosing.charts import Chart, charts_of
from evalsite.campaigns.figures import diagnoses
from evalsite.campaigns.figures.progress import seems_unattended
from evalsite.campaigns.guards import veil
from evalsite.campaigns.guards.fetching import fetch_launched, frame
from evalsite.campaigns.jobs import queueing
from evalsite.campaigns.models import Diagnosis, Status
from evalsite.responses import refusal_shown
from solver.diagnostics import Check, Verdict
from solver.errors import InputError


@dataclass(frozen=True)
class Section:
    diagnosis: Diagnosis
    charts: list[Chart]
    checks: list[Check]
    """Those that passed, then those that could not run."""


@never_cache
@require_safe
def diagnostics(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = fetch_launched(request, pk)
    unattended = seems_unattended(campaign)
    version = (
        f"{campaign.status}-{unattended}-{campaign.diagnoses.count()}-{len(diagnoses.failed_jobs(campaign))}"
    )
    if request.GET.get("version") == version:
        return HttpResponse(status=204)
    found = sorted(diagnoses.findings_of(campaign), key=lambda finding: finding.is_answered)
    sections = [_section(diagnosis) for diagnosis in diagnoses.diagnoses_of(campaign).reverse()]
    context = {
        **frame(request, campaign),
        "version": version,
        "unattended": unattended,
        "findings": found,
        "unanswered": sum(not finding.is_answered for finding in found),
        "sections": sections,
        "any_passed": any(check.verdict is Verdict.PASSED for each in sections for check in each.checks),
        "failures": diagnoses.failed_jobs(campaign),
        "hides_errors": veil.hides_cases(request, campaign),  # one may quote a case
        "under_way": queueing.is_under_way(campaign),
        "can_run": campaign.status != Status.CANCELLED and bool(queueing.undiagnosed(campaign)),
    }
    return render(request, "campaigns/diagnosing/diagnostics.html", context)


@require_POST
def diagnose(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = fetch_launched(request, pk, access.EVALUATORS)
    with refusal_shown(request):
        actions.run_diagnostics(campaign, access.user_of(request))
    return redirect("campaigns:diagnostics", pk)


@require_POST
def remedy(request: HttpRequest, pk: int, diagnosis_id: int, sign: str) -> HttpResponse:
    for finding in diagnoses.findings_of(fetch_launched(request, pk, access.EVALUATORS)):
        if (finding.diagnosis.pk, finding.check.sign) == (diagnosis_id, sign):
            try:
                return redirect(actions.apply_remedy(finding, access.user_of(request)))
            except InputError as error:
                messages.error(request, error.message)
                return redirect("campaigns:diagnostics", pk)
    raise Http404


def _section(diagnosis: Diagnosis) -> Section:
    record = diagnosis.record
    checks = record.with_verdict(Verdict.PASSED) + record.with_verdict(Verdict.SKIPPED)
    return Section(diagnosis, charts_of(record), checks)
