"""Accounts for people who are not on the team."""

import secrets

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from adjudication import lookups
from adjudication.models.outside import Origin, Outsider


def account_for(origin: Origin, name: str) -> User:
    """The same account in every study, so that blinding knows what its owner has seen."""
    known = User.objects.filter(outsider__origin=origin, outsider__name=name)
    try:
        return known.first() or stand_in(origin, name)
    except IntegrityError:  # the same person, a moment earlier
        return known.get()


def is_outsider(user: User) -> bool:
    return lookups.row(Outsider, user_id=user.pk) is not None


@transaction.atomic
def stand_in(origin: Origin, name: str) -> User:
    """A new account, with no password."""
    # No team member can choose a username with a colon, and this one does not give away the participant's id.
    user = User.objects.create_user(f"{origin}:{secrets.token_hex(8)}")
    Outsider.objects.create(user=user, origin=origin, name=name)
    return user
