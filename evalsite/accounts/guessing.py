"""Which limits a guess counts against.

A limit on an account would let a stranger lock its owner out. So a browser that has signed in to the account
before gets a cookie, and is counted apart from all strangers.
"""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Any

from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.crypto import constant_time_compare, salted_hmac

from evalsite.accounts import addresses, throttle
from evalsite.accounts.throttle import Limit, Throttled

COOKIE = "known_browser"
REMEMBERED = timedelta(days=365)

View = Callable[..., HttpResponse]


def sign_in_limits(request: HttpRequest, username: str) -> list[Limit]:
    """They are the same whether or not there is such an account."""
    if _is_known(request, username):
        return [Limit(("known browsers", username), 10)]
    address = addresses.visitor(request)
    return [
        Limit(("account from address", username, address), 5),
        Limit(("account", username), 20),
        Limit(("address", address), 50),
    ]


def password_change_limits(user: User) -> list[Limit]:
    return [Limit(("password change", user.username), 5)]


def remember(request: HttpRequest, response: HttpResponse) -> HttpResponse:
    """Mark the browser as known to the account that it is signed in to, until the password changes."""
    assert isinstance(request.user, User)
    mark = _mark(request.user.username, request.user.password)
    response.set_cookie(COOKIE, mark, REMEMBERED, secure=request.is_secure(), httponly=True, samesite="Lax")
    return response


def behind_a_secret(view: View) -> View:
    """For a view that answers 404 when the secret in its address is wrong."""

    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponse:
        limits = [Limit(("links", addresses.visitor(request)), 30)]
        try:
            throttle.require_room(limits)
            response = view(request, **arguments)
        except Throttled as refusal:
            return too_many(request, refusal)
        except Http404:
            throttle.count(limits)
            raise
        if response.status_code == 404:
            throttle.count(limits)
        return response

    return guarded


def too_many(request: HttpRequest, refusal: Throttled) -> HttpResponse:
    response = render(request, "accounts/too_many.html", {"refusal": refusal}, status=429)
    response["Retry-After"] = refusal.seconds
    return response


def _is_known(request: HttpRequest, username: str) -> bool:
    password = User.objects.filter(username=username).values_list("password", flat=True).first()
    return constant_time_compare(request.COOKIES.get(COOKIE, ""), _mark(username, password))


def _mark(username: str, password_hash: str | None) -> str:
    return salted_hmac(COOKIE, ascii((username, password_hash)), algorithm="sha256").hexdigest()
