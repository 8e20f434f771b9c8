from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.contrib.auth.models import User
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRedirect

from adjudication.models import Study
from adjudication.outside import passes, people


class SignInRequired(LoginRequiredMiddleware):
    """Denies by default, and keeps an outside reader to the study whose link they came by."""

    def process_view(self, request: HttpRequest, view_func: Callable[..., Any], *arguments: Any) -> Any:
        if getattr(view_func, "login_required", True) and _is_out_of_bounds(request):
            return _back_to_the_panel(request) or _only_a_reader(request)
        return super().process_view(request, view_func, *arguments)

    def handle_no_permission(self, request: HttpRequest, view_func: Callable[..., Any]) -> Any:
        """A live part of a page sends the whole page to sign in, rather than swap the form in."""
        if page := request.headers.get("HX-Current-URL"):
            return HttpResponseClientRedirect(redirect_to_login(_path_of(page)).url, status=401)
        return _back_to_the_panel(request) or super().handle_no_permission(request, view_func)


def _path_of(url: str) -> str:
    try:
        return urlsplit(url).path
    except ValueError:
        return "/"


def _is_out_of_bounds(request: HttpRequest) -> bool:
    return isinstance(request.user, User) and not passes.opens(request) and people.is_outsider(request.user)


def _back_to_the_panel(request: HttpRequest) -> Any:
    link = passes.way_back(request)
    return link and redirect(link)


def _only_a_reader(request: HttpRequest) -> Any:
    studies = Study.objects.filter(token__in=passes.held(request))
    return render(request, "accounts/only_a_reader.html", {"studies": studies}, status=404)
