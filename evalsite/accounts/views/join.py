from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_http_methods

from evalsite.accounts import invitations
from evalsite.accounts.forms import JoinForm


@login_not_required
@never_cache
@sensitive_post_parameters()
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, token: str) -> HttpResponse:
    invitation = invitations.find(token)
    form = JoinForm(request.POST if request.method == "POST" else None)
    if invitation and not form.is_valid():
        return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
    if invitation and invitations.accept(invitation, form.save(commit=False)):
        auth.login(request, form.instance)
        return redirect("home")
    return render(request, "accounts/invitation_closed.html", status=404)
