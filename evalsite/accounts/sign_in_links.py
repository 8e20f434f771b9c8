"""One-time sign-in links, for whoever can run commands on the server. They replace a default password."""

import itertools
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from evalsite.accounts import team
from evalsite.accounts.models import SignInLink
from evalsite.accounts.tokens import new_token, token_hash

LIFETIME = timedelta(hours=1)


@transaction.atomic
def first_administrator() -> User:
    """The earliest active administrator. If there is none, one is created with no usable password."""
    team.lock()
    existing = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    return existing or User.objects.create_user(_free_username(), is_superuser=True)


def _free_username() -> str:
    """Someone may have joined as "admin", and must not be promoted for it."""
    names = itertools.chain(["admin"], (f"admin{number}" for number in itertools.count(2)))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())


def sign_in_path(user: User) -> str:
    token = new_token()
    SignInLink.objects.create(token_sha256=token_hash(token), expires=timezone.now() + LIFETIME, user=user)
    return reverse("accounts:sign-in-link", args=[token])


def find(token: str) -> SignInLink | None:
    return _open_links().filter(token_sha256=token_hash(token), user__is_active=True).first()


def spend(link: SignInLink) -> bool:
    """True for exactly one caller."""
    return bool(_open_links().filter(pk=link.pk).update(used=timezone.now()))


def _open_links() -> QuerySet[SignInLink]:
    return SignInLink.objects.filter(used=None, expires__gt=timezone.now())
