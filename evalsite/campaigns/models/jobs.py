from django.db import models

from adjudication.exact_json import ExactJSONField
from evalsite.campaigns.models.amendment import Amendment
from evalsite.campaigns.models.campaign import Campaign


class JobKind(models.TextChoices):
    SCREEN = "screen"  # the cheap methods, on a chunk of cases
    SETTLE = "settle"  # the complete method, on one hard case
    SOLVE_AGAIN = "solve again"  # the same, on one case whose proof has no certificate
    RECHECK = "recheck"  # the referee, on one point from an imported batch
    ATTACK = "attack"  # further attacks, on a chunk of cases
    JUDGE = "judge"  # the referee, on one case's imported candidates
    REGENERATE = "regenerate"  # the frozen search again, to store more of its failures
    SWEEP = "sweep"  # the campaign's methods at other radii, on a chunk of cases; it changes no state
    DIAGNOSE = "diagnose"  # the diagnostics, on a sample of their own; it works on none of the cases
    REVIEW = "review"  # the referee, on one case's stored bytes; it changes no state


class JobStatus(models.TextChoices):
    QUEUED = "queued"
    LEASED = "leased"
    DONE = "done"
    FAILED = "failed"
    CANCELLED = "cancelled"


UNFINISHED = JobStatus.QUEUED, JobStatus.LEASED


class Leased(models.Model):
    """Work that one worker at a time may hold."""

    status = models.CharField(max_length=20, choices=JobStatus, default=JobStatus.QUEUED)
    token = models.PositiveIntegerField(
        default=0, help_text="Rises with each claim; only its holder may store."
    )
    losses = models.PositiveIntegerField(default=0, help_text="How many of its tries lost their worker.")
    worker = models.CharField(max_length=300, blank=True)
    leased = models.DateTimeField(null=True)
    expires = models.DateTimeField(null=True)

    class Meta:
        abstract = True


class Job(Leased):
    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="jobs")
    amendment = models.ForeignKey(Amendment, models.PROTECT, null=True, related_name="jobs")
    kind = models.CharField(max_length=20, choices=JobKind)
    indexes = ExactJSONField(help_text="The cases to work on.")
    size = models.PositiveIntegerField(help_text="How many there are.")
    arguments = ExactJSONField(default=dict)

    seconds = models.FloatField(null=True)
    entry = models.PositiveIntegerField(null=True, help_text="The log entry that stored what it found.")
    error = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["status", "campaign", "id"], name="jobs_in_order"),
            models.Index(fields=["status", "kind", "id"], name="jobs_of_a_kind"),
            models.Index(fields=["campaign", "status"], name="jobs_of_a_campaign"),
        ]
