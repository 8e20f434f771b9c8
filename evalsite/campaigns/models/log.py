from django.db import models

from adjudication.append_only import AppendOnly
from adjudication.exact_json import ExactJSONField
from evalsite.campaigns.models.campaign import Campaign


class LogEntry(AppendOnly):
    """One event in a campaign's history. Its hash covers the entry before it, and so all of them."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="log")
    number = models.PositiveIntegerField()
    at = models.DateTimeField()
    actor = models.CharField(
        max_length=150, blank=True, help_text="A username; empty for the product itself."
    )
    subject = models.CharField(max_length=150, blank=True, help_text="The user whom it was done to.")
    salt = models.CharField(max_length=32, blank=True)
    seal = models.CharField(
        max_length=64, blank=True, help_text="The salted hash of both names, which the entry's hash covers."
    )
    event = models.CharField(max_length=40)
    facts = ExactJSONField()
    previous = models.CharField(max_length=64, blank=True)
    sha256 = models.CharField(max_length=64)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="log_does_not_fork")]
        indexes = [models.Index(fields=["campaign", "event", "number"], name="log_by_event")]
