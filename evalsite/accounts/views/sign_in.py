from typing import Any

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm
from django.contrib.auth.views import LoginView, LogoutView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from evalsite.accounts import guessing, sign_in_links
from evalsite.accounts.forms import SignInForm
from evalsite.accounts.throttle import Throttled


class WithPassword(LoginView):
    template_name = "accounts/sign_in.html"
    authentication_form = SignInForm

    def post(self, request: HttpRequest, *arguments: Any, **named: Any) -> HttpResponse:
        try:
            return super().post(request, *arguments, **named)
        except Throttled as refusal:
            return guessing.too_many(request, refusal)

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        self.request.session.clear_expired()  # Django leaves this to a scheduled job
        return guessing.remember(self.request, super().form_valid(form))


# Open to all, or someone whose session has ended would be asked to sign in so as to sign out.
sign_out = login_not_required(LogoutView.as_view())


@login_not_required
@guessing.behind_a_secret
@require_http_methods(["GET", "HEAD", "POST"])
def with_link(request: HttpRequest, token: str) -> HttpResponse:
    link = sign_in_links.find(token)
    # Chat and mail programs fetch links to preview them, so only a POST spends one.
    if link and request.method != "POST":
        return render(request, "accounts/sign_in_link.html", {"link": link})
    if link and sign_in_links.spend(link):
        auth.login(request, link.user)
        if not link.user.has_usable_password():
            messages.info(
                request, "To sign in without a link next time, select your name above and set a password."
            )
        return guessing.remember(request, redirect("campaigns:new" if "evaluate" in request.POST else "home"))
    if request.user.is_authenticated:
        return redirect("home")
    return render(request, "accounts/sign_in_link_closed.html", status=404)
