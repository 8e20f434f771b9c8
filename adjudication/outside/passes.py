"""What a participant's browser may open.

A participant id is no secret, and one account serves for every study. So signing in proves only that the browser
has one study's link, and opens only that study.
"""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.urls import reverse

from adjudication.models import Study

SESSION_KEY = "panel_studies"
COOKIE = "panel_link"
REMEMBERED = timedelta(days=90)


def grant(request: HttpRequest, response: HttpResponse, study: Study, link: str) -> None:
    """The cookie outlasts the session, and is sent only to this study's pages."""
    request.session[SESSION_KEY] = sorted({*held(request), study.token})
    path = reverse("adjudication:read", args=[study.token])
    response.set_signed_cookie(
        COOKIE,
        link,
        salt=study.token,
        path=path,
        max_age=REMEMBERED,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )


def held(request: HttpRequest) -> list[str]:
    """The tokens of the studies whose links this session has come through."""
    return list(request.session.get(SESSION_KEY, []))


def opens(request: HttpRequest) -> bool:
    return _study_asked_for(request) in held(request)


def way_back(request: HttpRequest) -> str | None:
    """The link by which this browser came to the study that it is asking for."""
    token = _study_asked_for(request)
    return token and request.get_signed_cookie(COOKIE, default=None, salt=token)


def _study_asked_for(request: HttpRequest) -> str | None:
    match = request.resolver_match
    return match.kwargs.get("study_token") if match and match.namespace == "adjudication" else None
