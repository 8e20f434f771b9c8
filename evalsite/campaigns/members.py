"""Giving and taking away roles in a campaign."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from adjudication import studies
from evalsite.accounts import invitations
from evalsite.accounts.models import Invitation
from evalsite.audit import log
from evalsite.campaigns.models import Campaign, InvitedRole, Role


class LastEvaluator(Exception):
    """Taking this role away would leave nobody to run the campaign."""


@transaction.atomic
def grant(campaign: Campaign, user: User, role: Role, by: User | None) -> None:
    campaign = Campaign.lock(campaign.pk)
    _, created = campaign.memberships.get_or_create(user=user, role=role)
    if created:
        log.append(campaign.pk, "grant", by, user=user.username, role=role.value)
    if role is Role.READER and campaign.study:
        studies.enrol(campaign.study, user)


@transaction.atomic
def revoke(campaign: Campaign, user: User, role: Role, by: User | None) -> None:
    # An answer takes its reader's lock and then the campaign's, so this takes them in the same order.
    if role is Role.READER and campaign.study:
        studies.withdraw(campaign.study, user)
    campaign = Campaign.lock(campaign.pk)
    removed, _ = campaign.memberships.filter(user=user, role=role).delete()
    if removed and role is Role.EVALUATOR and not campaign.memberships.filter(role=role).exists():
        raise LastEvaluator
    if removed:
        log.append(campaign.pk, "revoke", by, user=user.username, role=role.value)


@transaction.atomic
def invite(campaign: Campaign, role: Role, by: User, note: str = "") -> str:
    """The path of a link that creates an account with this role."""
    invitation, path = invitations.invite(by, note)
    campaign.invited_roles.create(invitation=invitation, role=role)
    return path


def grant_invited_role(invitation: Invitation, user: User, **_: Any) -> None:
    for invited in InvitedRole.objects.filter(invitation=invitation).select_related("campaign"):
        grant(invited.campaign, user, Role(invited.role), None)
