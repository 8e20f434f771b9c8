from typing import cast

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from evalsite.accounts import guessing, passwords, throttle
from evalsite.accounts.forms import password_form, reset_form

SAVED = "Your password is saved. Any other browser has been signed out."


@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def password(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = password_form(user, request.POST if request.method == "POST" else None)
    try:
        counted = throttle.begin(guessing.password_change_limits(user)) if form.is_bound else []
    except throttle.Throttled as refusal:
        return guessing.too_many(request, refusal)
    if not form.has_error("old_password"):
        throttle.forgive(counted)
    if not (form.is_valid() and passwords.save(form.save(commit=False))):
        return render(request, "accounts/password.html", {"form": form})
    auth.update_session_auth_hash(request, user)
    messages.success(request, SAVED)
    return guessing.remember(request, redirect("accounts:password"))


@login_not_required
@guessing.behind_a_secret
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def reset(request: HttpRequest, token: str) -> HttpResponse:
    if link := passwords.find(token):
        form = reset_form(link.user, request.POST if request.method == "POST" else None)
        if not form.is_valid():
            return render(request, "accounts/reset.html", {"link": link, "form": form})
        if passwords.reset(link, form.save(commit=False)):
            auth.login(request, link.user)
            messages.success(request, SAVED)
            return guessing.remember(request, redirect("home"))
    return render(request, "accounts/reset_closed.html", status=404)
