from django.conf import settings
from django.db import models


class OneTimeLink(models.Model):
    token_sha256 = models.CharField(max_length=64, unique=True)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField()
    used = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Invitation(OneTimeLink):
    invited_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")
    note = models.CharField(max_length=200, blank=True)
    admin = models.BooleanField(default=False)
    revoked = models.DateTimeField(null=True)
    accepted_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="accepted_invitations"
    )


class SignInLink(OneTimeLink):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")


class ResetLink(OneTimeLink):
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    made_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    """None if it was made by command."""


class Guess(models.Model):
    """A try at a password or a link that failed, or is being checked. It has a row for each limit that counts it."""

    key = models.CharField(max_length=64, db_index=True)
    expires = models.DateTimeField(db_index=True)
