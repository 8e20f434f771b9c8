from functools import cached_property

from django.db import models
from django.utils import timezone

from adjudication.append_only import AppendOnly
from evalsite.campaigns.models.campaign import Campaign
from evalsite.campaigns.models.jobs import Job
from solver import diagnostics


class Diagnosis(AppendOnly):
    """What diagnostics made of the frozen protocol's attacks, or of those of its job's amendment."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="diagnoses")
    job = models.OneToOneField(Job, models.PROTECT, related_name="diagnosis")
    document_json = models.TextField(help_text="Text, like the protocol, because the log holds its hash.")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    @cached_property
    def record(self) -> diagnostics.Diagnosis:
        return diagnostics.Diagnosis.model_validate_json(self.document_json)
