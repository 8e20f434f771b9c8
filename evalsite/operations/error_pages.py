"""A database that is down is no fault of the request, which can be sent again."""

import sys

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views import defaults

from evalsite.artifacts.middleware import outage_page

RETRY_SECONDS = 5


def server_error(request: HttpRequest) -> HttpResponse:
    error = sys.exception()
    return outage_page(request, error) or _unavailable(error) or defaults.server_error(request)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django takes a session that it could not save for one that was signed out."""
    return (
        outage_page(request, exception) or _unavailable(exception) or defaults.bad_request(request, exception)
    )


def _unavailable(error: BaseException | None) -> HttpResponse | None:
    while error and not isinstance(error, OperationalError | InterfaceError):
        error = error.__context__
    # SQLite reports a mistaken query under the same class.
    if error is None or getattr(error.__cause__, "sqlite_errorname", None) == "SQLITE_ERROR":
        return None
    page = render_to_string("operations/database_down.html")
    return HttpResponse(page, status=503, headers={"Retry-After": str(RETRY_SECONDS)})
