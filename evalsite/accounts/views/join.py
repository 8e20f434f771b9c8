from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from adjudication import studies
from evalsite.accounts import guessing, invitations
from evalsite.accounts.forms import JoinForm


@login_not_required
@guessing.behind_a_secret
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find(token)
    form = JoinForm(request.POST if request.method == "POST" else None)
    try:
        if invitation and form.is_valid() and invitations.accept(invitation, form.save(commit=False)):
            auth.login(request, form.instance)
            return guessing.remember(request, _onward(form.instance))
    except invitations.NameTaken:
        form.add_error("username", "A user with that username already exists.")
    if invitation and not form.is_valid():
        return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
    return _closed(request, token)


def _onward(user: User) -> HttpResponse:
    """Someone who is in just one study, as an invited reader is, has no need of the home page."""
    joined = list(studies.studies_of(user)[:2])
    return redirect("adjudication:read", joined[0].token) if len(joined) == 1 else redirect("home")


def _closed(request: HttpRequest, token: str) -> HttpResponse:
    """The link is the only address that a reader was sent, so it is also how they come back."""
    spent = invitations.spent(token)
    if spent and spent.accepted_by and spent.accepted_by == request.user:
        return _onward(spent.accepted_by)
    return render(request, "accounts/invitation_closed.html", {"is_spent": bool(spent)}, status=404)
