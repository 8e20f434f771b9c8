from typing import Any

from django.contrib import messages
from django.db.models.functions import Lower
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from evalsite.accounts import addresses, invitations
from evalsite.campaigns import access, members
from evalsite.campaigns.models import Campaign, Role
from evalsite.campaigns.views.forms import MemberForm, RoleInvitationForm


@require_safe
def people(request: HttpRequest, pk: int) -> HttpResponse:
    return _people_page(request, _fetch(request, pk))


@require_POST
def add(request: HttpRequest, pk: int) -> HttpResponse:
    campaign = _fetch(request, pk)
    form = MemberForm(request.POST)
    if not form.is_valid():
        return _people_page(request, campaign, member_form=form)
    user, role = form.cleaned_data["username"], form.cleaned_data["role"]
    try:
        members.grant(campaign, user, role, access.user_of(request))
    except members.ClashingRoles as error:
        form.add_error("role", error.message)
        return _people_page(request, campaign, member_form=form)
    messages.success(request, f"{user.username} now has the {role.value} role.")
    return redirect("campaigns:people", pk)


@require_POST
def remove(request: HttpRequest, pk: int, membership_id: int) -> HttpResponse:
    campaign, by = _fetch(request, pk), access.user_of(request)
    membership = get_object_or_404(campaign.memberships, pk=membership_id)
    try:
        members.revoke(campaign, membership.user, Role(membership.role), by)
    except members.LastEvaluator:
        messages.error(request, "A campaign needs an evaluator. Add another before you remove this one.")
    else:
        messages.success(request, f"{membership.user.username} no longer has the {membership.role} role.")
    return redirect("campaigns:people", pk) if access.has_evaluators_role(by, campaign) else redirect("home")


@never_cache
@require_POST
def invite(request: HttpRequest, pk: int) -> HttpResponse:
    campaign, by = _fetch(request, pk), access.user_of(request)
    if not by.is_superuser:
        raise Http404
    form = RoleInvitationForm(request.POST)
    if not form.is_valid():
        return _people_page(request, campaign, invitation_form=form)
    # No redirect: the link would have to wait in the session, which is stored.
    path = members.invite(campaign, by=by, **form.cleaned_data)
    return _people_page(request, campaign, link=addresses.link_for(request, path))


def _fetch(request: HttpRequest, pk: int) -> Campaign:
    """A trial has no people of its own."""
    return get_object_or_404(
        access.campaigns_of(access.user_of(request), access.EVALUATORS), pk=pk, trial_of=None
    )


def _people_page(request: HttpRequest, campaign: Campaign, **overrides: Any) -> HttpResponse:
    memberships = list(campaign.memberships.select_related("user").order_by(Lower("user__username"), "role"))
    invited = campaign.invited_roles.filter(invitation__in=invitations.open_invitations())
    wanted = {"role": request.GET.get("role", Role.READER)}
    context = {
        "campaign": campaign,
        "is_evaluator": True,
        "memberships": memberships,
        "evaluators": sum(membership.role == Role.EVALUATOR for membership in memberships),
        "invited": invited.select_related("invitation").order_by("-pk"),
        "lifetime": invitations.LIFETIME,
        "member_form": MemberForm(initial=wanted),
        "invitation_form": RoleInvitationForm(initial=wanted),
    }
    return render(request, "campaigns/people.html", context | overrides)
