"""Giving and taking away roles in a campaign."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from adjudication import studies
from evalsite.accounts import invitations
from evalsite.accounts.models import Invitation
from evalsite.campaigns.history import log
from evalsite.campaigns.models import Campaign, InvitedRole, Membership, Role
from solver.errors import InputError

JUDGING = {Role.READER: "a reader", Role.ADJUDICATOR: "an adjudicator"}


class LastEvaluator(Exception):
    """Taking this role away would leave nobody to run the campaign."""


class ClashingRoles(InputError):
    """An adjudicator settles what readers could not, so nobody is both in one study."""


@transaction.atomic
def grant(campaign: Campaign, user: User, role: Role, by: User | None) -> None:
    """Raises ClashingRoles if a reader would become an adjudicator, or the reverse."""
    campaign = Campaign.lock(campaign.pk)
    if campaign.is_imported and role is not Role.AUDITOR:
        raise InputError("This campaign was imported, and is read-only. It can have only auditors.")
    if role in JUDGING:
        _require_one_part(campaign, user, role)
    _, created = campaign.memberships.get_or_create(user=user, role=role)
    if role in JUDGING and campaign.study:
        studies.enrol(campaign.study, user, adjudicator=role is Role.ADJUDICATOR)
    if created:
        _log(campaign, "grant", user, role, by)


@transaction.atomic
def revoke(campaign: Campaign, user: User, role: Role, by: User | None) -> None:
    campaign = Campaign.lock(campaign.pk)
    was_held = _take(campaign, user, role, by)
    if was_held and role is Role.EVALUATOR and not campaign.memberships.filter(role=role).exists():
        raise LastEvaluator


def revoke_every_role(user: User, by: User, **_: Any) -> None:
    """This may leave a campaign with no evaluator of its own. The administrators can still run it."""
    held = Membership.objects.filter(user=user).order_by("campaign", "role")
    for campaign_id, role in held.values_list("campaign", "role"):
        _take(Campaign.lock(campaign_id), user, Role(role), by)


@transaction.atomic
def invite(campaign: Campaign, role: Role, by: User, note: str = "") -> str:
    """The path of a link that creates an account with this role."""
    invitation, path = invitations.invite(by, note)
    campaign.invited_roles.create(invitation=invitation, role=role)
    return path


def grant_invited_role(invitation: Invitation, user: User, **_: Any) -> None:
    for invited in InvitedRole.objects.filter(invitation=invitation).select_related("campaign"):
        grant(invited.campaign, user, Role(invited.role), None)


def _take(campaign: Campaign, user: User, role: Role, by: User | None) -> bool:
    if not campaign.memberships.filter(user=user, role=role).delete()[0]:
        return False
    if role in JUDGING and campaign.study:
        studies.withdraw(campaign.study, user)
    _log(campaign, "revoke", user, role, by)
    return True


def _require_one_part(campaign: Campaign, user: User, role: Role) -> None:
    """Someone who was withdrawn may change parts only if they were never shown an item."""
    (other,) = set(JUDGING) - {role}
    clash = campaign.memberships.filter(user=user, role=other).exists()
    if study := campaign.study:
        earlier = study.enrolments.filter(reader=user, adjudicator=other is Role.ADJUDICATOR).first()
        clash |= earlier is not None and (earlier.active or user.leases.filter(item__study=study).exists())
    if clash:
        raise ClashingRoles(
            f"{user.username} is or was {JUDGING[other]} in this study, and cannot also be {JUDGING[role]}. "
            "Choose someone else."
        )


def _log(campaign: Campaign, event: str, user: User, role: Role, by: User | None) -> None:
    """The log goes into the bundle, so it never names a reader. Before launch they have no pseudonym either."""
    if role not in JUDGING:
        log.append(campaign.pk, event, by, user, role=role.value)
        return
    enrolment = campaign.study.enrolments.filter(reader=user).first() if campaign.study else None
    log.append(campaign.pk, event, by, reader=enrolment.pseudonym if enrolment else None, role=role.value)
