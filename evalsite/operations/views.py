from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from evalsite.campaigns import access
from evalsite.campaigns.guards import veil
from evalsite.campaigns.jobs import presence, uploading
from evalsite.campaigns.models import Campaign, Lane
from evalsite.operations import health, status


@require_safe
def status_page(request: HttpRequest) -> HttpResponse:
    """Administrators see everything, and evaluators their own campaigns."""
    user = access.user_of(request)
    campaigns = access.campaigns_of(user, access.EVALUATORS)
    if not user.is_superuser and not campaigns.exists():
        raise Http404
    context = _workers() | _work(request, campaigns) | (_machinery() if user.is_superuser else {})
    return render(request, "operations/status.html", context)


def _workers() -> dict[str, Any]:
    """A pool's extra worker for short jobs is listed, but not counted."""
    everyone = presence.activities()
    workers = [each for each in everyone if each.who.lane == Lane.ALL]
    return {
        "everyone": everyone,
        "workers": len(workers),
        "busy": sum(bool(each.job or each.upload) for each in workers),
        "machines": len({each.who.machine for each in workers}),
        "any_take_all": presence.has_workers(),
    }


def _work(request: HttpRequest, campaigns: QuerySet[Campaign]) -> dict[str, Any]:
    """An error may quote a case, so it is kept from someone who may yet judge that campaign."""
    failures = status.failures(campaigns)
    veiled = {each for each in {job.campaign for job in failures} if veil.hides_cases(request, each)}
    return {
        "queues": status.queues(campaigns),
        "failures": [(job, job.campaign in veiled) for job in failures],
    }


def _machinery() -> dict[str, Any]:
    return {"parts": health.recent(), "uploads": uploading.waiting().count()}
