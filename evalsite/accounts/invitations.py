"""Invitations: links that each create one account."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from evalsite.accounts import team
from evalsite.accounts.models import Invitation
from evalsite.accounts.signals import invitation_accepted
from evalsite.accounts.tokens import new_token, token_hash

LIFETIME = timedelta(days=7)


class NameTaken(Exception):
    """Someone else joined with this username a moment earlier."""


def invite(by: User, note: str = "", admin: bool = False) -> tuple[Invitation, str]:
    """A new invitation and the path of its link, which cannot be recovered later."""
    if not by.is_superuser:
        raise PermissionDenied("Only an administrator can invite people.")
    token = new_token()
    invitation = Invitation.objects.create(
        token_sha256=token_hash(token),
        expires=timezone.now() + LIFETIME,
        invited_by=by,
        note=note,
        admin=admin,
    )
    return invitation, reverse("accounts:join", args=[token])


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(used=None, revoked=None, expires__gt=timezone.now())


def find(token: str) -> Invitation | None:
    """One that was made just as its maker stepped down has escaped revocation, and is refused here."""
    return open_invitations().filter(token_sha256=token_hash(token), invited_by__is_superuser=True).first()


def spent(token: str) -> Invitation | None:
    return Invitation.objects.filter(token_sha256=token_hash(token), used__isnull=False).first()


def revoke(invitation: Invitation) -> bool:
    """False if it was no longer open."""
    return bool(open_invitations().filter(pk=invitation.pk).update(revoked=timezone.now()))


@transaction.atomic
def accept(invitation: Invitation, user: User) -> bool:
    """Save the new user and spend the invitation. False, with nothing saved, if it is no longer open."""
    team.lock()
    if not open_invitations().filter(pk=invitation.pk).update(used=timezone.now()):
        return False
    if User.objects.filter(username__iexact=user.username).exists():
        raise NameTaken
    user.is_superuser = invitation.admin
    user.save()
    invitation.refresh_from_db()
    invitation.accepted_by = user
    invitation.save(update_fields=["accepted_by"])
    invitation_accepted.send(sender=Invitation, invitation=invitation, user=user)
    return True
