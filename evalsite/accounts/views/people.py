from typing import cast

from django.contrib import messages
from django.contrib.auth.models import User
from django.db.models.functions import Lower
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from evalsite.accounts import addresses, invitations, team
from evalsite.accounts.forms import InviteForm
from evalsite.accounts.models import Invitation


@require_http_methods(["GET", "HEAD", "POST"])
def people(request: HttpRequest) -> HttpResponse:
    by = administrator(request)
    form = InviteForm(request.POST if request.method == "POST" else None)
    if not form.is_valid():
        return _people_page(request, form)
    # No redirect: the link would have to wait in the session, which is stored.
    _, path = invitations.invite(by, **form.cleaned_data)
    return _people_page(request, InviteForm(), link=addresses.link_for(request, path))


@require_POST
def revoke(request: HttpRequest, invitation_id: int) -> HttpResponse:
    administrator(request)
    if invitations.revoke(get_object_or_404(Invitation, pk=invitation_id)):
        messages.success(request, "The invitation is revoked. Its link no longer works.")
    else:
        messages.warning(request, "That invitation had already been used or revoked, or had expired.")
    return redirect("accounts:people")


def administrator(request: HttpRequest) -> User:
    user = cast(User, request.user)
    if not user.is_superuser:
        raise Http404
    return user


def _people_page(request: HttpRequest, form: InviteForm, link: str = "") -> HttpResponse:
    context = {
        "form": form,
        "link": link,
        "lifetime": invitations.LIFETIME,
        "people": team.members().order_by(Lower("username")),
        "removed": team.past_and_present().filter(is_active=False).order_by(Lower("username")),
        "invitations": invitations.open_invitations().select_related("invited_by").order_by("-pk"),
    }
    return render(request, "accounts/people.html", context)
