from django.conf import settings
from django.db import models


class Outsider(models.Model):
    """A reader who is not on the team. Their account has no password."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.PROTECT, related_name="outsider")
    origin = models.CharField(max_length=20, help_text="`panel` or `elsewhere`.")
    name = models.CharField(max_length=200, help_text="A participant id, or a rater's name in another tool.")
