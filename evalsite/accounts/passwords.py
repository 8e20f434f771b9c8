"""Replacing a password, and the one-time links that let someone do so without the old one."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils import timezone

from evalsite.accounts import team
from evalsite.accounts.models import ResetLink, SignInLink
from evalsite.accounts.tokens import new_token, token_hash

LIFETIME = timedelta(hours=24)


@transaction.atomic
def reset_path(user: User, by: User | None) -> str:
    """The path of a link that takes the place of any earlier one. The password stays until it is used."""
    team.lock()
    token, now = new_token(), timezone.now()
    open_links().filter(user=user).update(expires=now)
    ResetLink.objects.create(token_sha256=token_hash(token), expires=now + LIFETIME, user=user, made_by=by)
    return reverse("accounts:reset", args=[token])


def open_links() -> QuerySet[ResetLink]:
    return ResetLink.objects.filter(used=None, expires__gt=timezone.now())


def find(token: str) -> ResetLink | None:
    """One that was made just as its maker stepped down has escaped revocation, and is refused here."""
    backed = Q(made_by=None) | Q(made_by__is_superuser=True)
    return open_links().filter(backed, token_sha256=token_hash(token), user__is_active=True).first()


@transaction.atomic
def reset(link: ResetLink, user: User) -> bool:
    """Spend the link and save the user's new password. False, with nothing saved, if it is no longer open."""
    team.lock()
    return bool(open_links().filter(pk=link.pk).update(used=timezone.now())) and save(user)


@transaction.atomic
def save(user: User) -> bool:
    """Store the password that was set on this object. False if the member has been removed since it was read.

    A session is bound to the password's hash, so this ends them all. It closes the account's links too.
    """
    team.lock()
    now = timezone.now()
    open_links().filter(user=user).update(expires=now)
    SignInLink.objects.filter(user=user, used=None, expires__gt=now).update(expires=now)
    return bool(User.objects.filter(pk=user.pk, is_active=True).update(password=user.password))
