"""Pages for a damaged artifact and for an outage, where there would otherwise be a bare server error."""

import logging
from contextlib import suppress

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin

from evalsite.artifacts import outages
from evalsite.artifacts.store import PART, DamagedArtifact

RETRY_SECONDS = 10

logger = logging.getLogger(__name__)


class ExplainDamage(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if isinstance(exception, DamagedArtifact):
            return HttpResponse(str(exception), "text/plain; charset=utf-8", status=500)
        return outage_page(request, exception)


def outage_page(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    """If an outage caused the error. Only the log says where the storage is."""
    if (outage := outages.behind(error)) is None:
        return None
    logger.error("%s", outage)
    _drop_partial_upload(request)
    _hear_out(request)
    page = render_to_string("artifacts/full.html" if outage.is_full else "artifacts/unreachable.html")
    return HttpResponse(
        page, status=507 if outage.is_full else 503, headers={"Retry-After": str(RETRY_SECONDS)}
    )


def _drop_partial_upload(request: HttpRequest) -> None:
    """Django leaves it to the garbage collector, and until then it would keep the disk full."""
    for handler in request.upload_handlers:
        with suppress(OSError):
            handler.upload_interrupted()


def _hear_out(request: HttpRequest) -> None:
    """A browser that is cut off while it is still sending shows an error of its own, and not the reply."""
    with suppress(OSError):
        while request.read(PART):
            pass
