"""An administrator's page about one member, and what it can do."""

from django.contrib import auth, messages
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from evalsite.accounts import addresses, passwords, standing, team
from evalsite.accounts.models import ResetLink
from evalsite.accounts.views.people import administrator
from evalsite.responses import refusal_shown
from solver.errors import InputError


@require_safe
def person(request: HttpRequest, user_id: int) -> HttpResponse:
    administrator(request)
    return _page(request, _fetch(user_id))


@require_POST
def make_reset_link(request: HttpRequest, user_id: int) -> HttpResponse:
    """Not for one's own account, whose password can be changed only by giving the old one."""
    by = administrator(request)
    user = get_object_or_404(team.members().exclude(pk=by.pk), pk=user_id)
    return _page(request, user, passwords.reset_path(user, by))


@require_POST
def promote(request: HttpRequest, user_id: int) -> HttpResponse:
    _, user = administrator(request), _fetch(user_id)
    with refusal_shown(request):
        standing.promote(user)
        messages.success(request, f"{user.username} is now an administrator.")
    return redirect("accounts:person", user_id)


@require_POST
def demote(request: HttpRequest, user_id: int) -> HttpResponse:
    by, user = administrator(request), _fetch(user_id)
    try:
        standing.demote(user)
    except InputError as error:
        messages.error(request, error.message)
        return redirect("accounts:person", user_id)
    messages.success(request, f"{user.username} is no longer an administrator.")
    return redirect("home") if user == by else redirect("accounts:person", user_id)


@require_POST
def remove(request: HttpRequest, user_id: int) -> HttpResponse:
    by, user = administrator(request), _fetch(user_id)
    try:
        standing.remove(user, by)
    except InputError as error:
        messages.error(request, error.message)
        return redirect("accounts:person", user_id)
    if user == by:
        auth.logout(request)
    messages.success(request, f"{user.username} has been removed, and signed out everywhere.")
    return redirect("accounts:sign-in" if user == by else "accounts:people")


@require_POST
def reinstate(request: HttpRequest, user_id: int) -> HttpResponse:
    by = administrator(request)
    path = standing.reinstate(_fetch(user_id), by)
    return _page(request, _fetch(user_id), path)


def _fetch(user_id: int) -> User:
    return get_object_or_404(team.past_and_present(), pk=user_id)


def _page(request: HttpRequest, user: User, path: str | None = None) -> HttpResponse:
    """A new link is shown with no redirect: it would have to wait in the session, which is stored."""
    context = {
        "person": user,
        "link": path and addresses.link_for(request, path),
        "hours": round(passwords.LIFETIME.total_seconds() / 3600),
        "is_last": standing.is_last_administrator(user),
        "resets": ResetLink.objects.filter(user=user)
        .exclude(used=None)
        .select_related("made_by")
        .order_by("-used"),
    }
    return render(request, "accounts/person.html", context)
