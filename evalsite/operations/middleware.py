"""Two outer layers, which work whatever else is down."""

import logging
import time
from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.http.response import HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from evalsite.operations import health, logs

HEALTH_PATHS = ("/health", "/health/")

logger = logging.getLogger("evalsite.requests")


class AnswerHealth(MiddlewareMixin):
    """Before the host is checked or TLS is demanded, since a probe asks a container by its bare address."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if request.path not in HEALTH_PATHS:
            return None
        parts = {part.name: "down" if part.trouble else "ok" for part in health.recent()}
        is_down = "down" in parts.values()
        response = JsonResponse(
            {"status": "down" if is_down else "ok", **parts}, status=503 if is_down else 200
        )
        response._has_been_logged = True  # type: ignore[attr-defined]  # the check logs each trouble once
        return response


class LogRequests:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        started = time.perf_counter()
        response = self.get_response(request)
        if logger.isEnabledFor(logging.INFO) and not request.path.startswith("/static/"):
            fields = {
                "method": request.method,
                "route": request.resolver_match.view_name if request.resolver_match else None,
                "path": logs.public_path(request.path_info),
                "status": response.status_code,
                "ms": round(1000 * (time.perf_counter() - started), 1),
            }
            logger.info("Request", extra=fields)
        return response
