"""What a browser may do with a response."""

from collections.abc import Callable

from django.http import HttpRequest
from django.http.response import HttpResponseBase

CLOSED = "default-src 'none'; base-uri 'none'; frame-ancestors 'none'"
# Previews are drawn into the page as data, and a reader's stimulus is decoded from a blob before it is shown.
PAGE_POLICY = (
    f"{CLOSED}; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; form-action 'self'"
)
DOWNLOAD_POLICY = f"{CLOSED}; form-action 'none'; sandbox allow-downloads"


class Protect:
    """A response is private unless its view says otherwise, and a download can never act as a page."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        response = self.get_response(request)
        is_download = response.get("Content-Disposition", "").startswith("attachment")
        response["Content-Security-Policy"] = DOWNLOAD_POLICY if is_download else PAGE_POLICY
        # A 304 updates the headers of the copy that it confirms.
        if response.status_code != 304:
            response.setdefault("Cache-Control", "private, no-store")
        return response
