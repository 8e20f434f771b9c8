"""What many views answer with."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

from solver.errors import InputError


def attachment(
    content: bytes | str, name: str, content_type: str = "application/octet-stream"
) -> HttpResponse:
    return HttpResponse(
        content, content_type, headers={"Content-Disposition": content_disposition_header(True, name)}
    )


def fingerprint(shown: object) -> str:
    """A polled page sends this back, and is left alone while it is the same."""
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


@contextmanager
def refusal_shown(request: HttpRequest) -> Iterator[None]:
    """An InputError ends the block, and its message goes to the next page."""
    try:
        yield
    except InputError as error:
        messages.error(request, error.message)
