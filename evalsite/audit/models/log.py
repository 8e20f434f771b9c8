from django.db import models

from adjudication.append_only import AppendOnly


class LogEntry(AppendOnly):
    """One event in a campaign's history. Its hash covers the entry before it, and so all of them."""

    campaign = models.ForeignKey("campaigns.Campaign", models.PROTECT, related_name="log")
    number = models.PositiveIntegerField()
    at = models.DateTimeField()
    actor = models.CharField(
        max_length=150, blank=True, help_text="A username; empty for the product itself."
    )
    event = models.CharField(max_length=40)
    facts = models.JSONField()
    previous = models.CharField(max_length=64, blank=True)
    sha256 = models.CharField(max_length=64)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="log_does_not_fork")]
