"""Refusing a request by the length that it declares, before any of its body is read."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from solver.limits import limits_in_force

FORM_BYTES = 2**20
"""Room for the rest of the form, so that a file of exactly the limit passes."""


def largest_request() -> int:
    return limits_in_force().upload_bytes + FORM_BYTES


def in_context(request: HttpRequest) -> dict[str, int]:
    return {"upload_limit": limits_in_force().upload_bytes}


class LimitUploads(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        declared = str(request.META.get("CONTENT_LENGTH") or "").lstrip("0")[:30]
        if declared.isdecimal() and int(declared) > largest_request():
            return render(request, "413.html", {"size": int(declared)}, status=413)
        return None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """The script that shows an upload's progress has to follow a redirect itself, or messages would be lost."""
        if "X-Upload" in request.headers and response.status_code in (302, 303):
            response.status_code = 200
            response["X-Go-To"] = response["Location"]
        return response
