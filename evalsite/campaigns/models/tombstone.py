from django.conf import settings
from django.db import models

from adjudication.append_only import AppendOnly


class Tombstone(AppendOnly):
    """What is left of a deleted campaign. With the two hashes, its bundle can still be recognised."""

    number = models.PositiveBigIntegerField(help_text="The campaign's, as in the addresses of its pages.")
    name = models.CharField(max_length=200)
    protocol_sha256 = models.CharField(max_length=64)
    log_head = models.CharField(max_length=64)
    cases = models.PositiveIntegerField()
    judgments = models.PositiveIntegerField()
    deleted_by = models.ForeignKey(
        settings.AUTH_USER_MODEL,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Empty for a command.",
    )
    deleted = models.DateTimeField(auto_now_add=True)
