from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from evalsite.campaigns import access, lifecycle
from evalsite.campaigns.figures.progress import progress_of
from evalsite.campaigns.models import Status


@require_POST
def pause(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
    lifecycle.pause(campaign, access.user_of(request))
    return redirect(campaign)


@require_POST
def resume(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
    lifecycle.resume(campaign, access.user_of(request))
    return redirect(campaign)


@require_http_methods(["GET", "HEAD", "POST"])
def cancel(request: HttpRequest, pk: int) -> HttpResponse:
    """Cancelling cannot be undone, so a GET asks first."""
    campaign = access.fetch_campaign(request, pk, access.EVALUATORS)
    if request.method == "POST":
        lifecycle.cancel(campaign, access.user_of(request))
    elif campaign.status in (Status.RUNNING, Status.PAUSED):
        context = {"campaign": campaign, "progress": progress_of(campaign)}
        return render(request, "campaigns/cancel.html", context)
    return redirect(campaign)
