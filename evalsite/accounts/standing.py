"""Who is on the team, and who administers it."""

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from evalsite.accounts import invitations, passwords, team
from evalsite.accounts.signals import member_leaving
from solver.errors import InputError


@transaction.atomic
def remove(user: User, by: User) -> None:
    """The account stays, because judgments and log entries name it, but nothing opens it any more."""
    team.lock()
    member_leaving.send(sender=User, user=user, by=by)
    _step_down(user)
    # Otherwise the old sessions would come back to life with the account.
    user.set_unusable_password()
    passwords.save(user)
    User.objects.filter(pk=user.pk).update(is_active=False)


@transaction.atomic
def reinstate(user: User, by: User) -> str | None:
    """The path of the link with which they choose a password, or None if they were not removed."""
    team.lock()
    was_removed = User.objects.filter(pk=user.pk, is_active=False).update(is_active=True)
    return passwords.reset_path(user, by) if was_removed else None


@transaction.atomic
def promote(user: User) -> None:
    team.lock()
    if not User.objects.filter(pk=user.pk, is_active=True).update(is_superuser=True):
        raise InputError(f"{user.username} has been removed. Reinstate them first.")


@transaction.atomic
def demote(user: User) -> None:
    team.lock()
    _step_down(user)


def is_last_administrator(user: User) -> bool:
    return list(team.members().filter(is_superuser=True)) == [user]


def _step_down(user: User) -> None:
    """The links that an administrator made would be a way to get the role back."""
    if is_last_administrator(user):
        raise InputError(f"{user.username} is the only administrator. Make someone else one first.")
    invitations.open_invitations().filter(invited_by=user).update(revoked=timezone.now())
    passwords.open_links().filter(made_by=user).update(expires=timezone.now())
    User.objects.filter(pk=user.pk).update(is_superuser=False)
