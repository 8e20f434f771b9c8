"""The page that waits while a worker reads an upload, and then sends its form on."""

from contextlib import suppress
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRefresh

from evalsite.artifacts import scratch
from evalsite.campaigns import access
from evalsite.campaigns.inputs import deliveries, library
from evalsite.campaigns.jobs import presence, uploading
from evalsite.campaigns.models import JobStatus, Upload
from evalsite.campaigns.setup.steps import Step
from evalsite.campaigns.setup.views import frame

PROGRESS = "campaigns/setup/reading.html"


@require_http_methods(["GET", "POST"])
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    """A POST stops the reading."""
    found = get_object_or_404(Upload, pk=pk, user=access.user_of(request))
    if found.draft_id:
        access.fetch_campaign(request, found.draft_id, access.EVALUATORS)
    if request.method == "POST":
        uploading.stop(found)
        return redirect("campaigns:upload", pk)
    if frame.is_htmx(request):
        is_over = found.receipt is not None
        return HttpResponseClientRefresh() if is_over else render(request, PROGRESS, _progress(found))
    step = reverse(Step.SYSTEM, args=[found.draft_id]) if found.draft_id else reverse("campaigns:new")
    if found.is_collected:
        return redirect(step)
    return render(request, "campaigns/setup/waiting.html", _progress(found) | {"step": step})


def _progress(upload: Upload) -> dict[str, Any]:
    delivery = uploading.delivery_of(upload)
    return {
        "upload": upload,
        "is_being_read": upload.status == JobStatus.LEASED,
        "has_workers": presence.has_workers(),
        "name": ", ".join(delivery.names(upload.place)) or "the stored data",
        "decoded": _decoded_bytes(delivery),
    }


def _decoded_bytes(delivery: deliveries.Delivery) -> int:
    with suppress(OSError):
        return max(
            (path.stat().st_size for path in delivery.path.glob(f"{scratch.PREFIX}*/{library.PIXELS}")),
            default=0,
        )
    return 0
