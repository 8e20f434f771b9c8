from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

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
            return guessing.remember(request, redirect("home"))
    except invitations.NameTaken:
        form.add_error("username", "A user with that username already exists.")
    if invitation and not form.is_valid():
        return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
    return render(request, "accounts/invitation_closed.html", status=404)
