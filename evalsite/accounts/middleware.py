from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django_htmx.http import HttpResponseClientRedirect


class SignInRequired(LoginRequiredMiddleware):
    """Denies by default. A live part of a page sends the whole page to sign in, rather than swap the form in."""

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        page = request.headers.get("HX-Current-URL")
        if page is None:
            return super().handle_no_permission(request, view_func)
        return HttpResponseClientRedirect(redirect_to_login(urlsplit(page).path).url, status=401)
