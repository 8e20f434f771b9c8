from django.db import models

from adjudication.append_only import AppendOnly
from evalsite.artifacts.models import Artifact
from evalsite.campaigns.models.amendment import Amendment
from evalsite.campaigns.models.evidence import Candidate, Case


class ImportedLabel(AppendOnly):
    """What people said of an artifact, collected elsewhere. The latest one counts."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="imported_labels")
    artifact = models.ForeignKey(Artifact, models.PROTECT, related_name="+")
    amendment = models.ForeignKey(Amendment, models.PROTECT, related_name="labels")
    answer = models.PositiveIntegerField(null=True, help_text="A class index; empty for no class.")
    unusable = models.BooleanField(help_text="With no class, this tells 'unusable' from 'cannot tell'.")

    class Meta:
        ordering = ["pk"]


class Assessment(models.Model):
    """A candidate's verdict and outcome. `case_states.refresh` derives it, so that pages can count."""

    candidate = models.OneToOneField(Candidate, models.PROTECT, primary_key=True, related_name="assessment")
    validity = models.CharField(max_length=20)
    source = models.CharField(max_length=20, blank=True)
    label = models.IntegerField(null=True, help_text="The class that an invalid candidate now belongs to.")
    outcome = models.CharField(max_length=30, blank=True, help_text="Empty if the system never ran on it.")
    inclusion = models.FloatField(
        null=True, help_text="If it is in the readers' random sample, its overall chance of being there."
    )


class CaseFunnel(models.Model):
    """A case's candidates at each step, saved or not. Derived like an assessment, for cases that have any."""

    case = models.OneToOneField(Case, models.PROTECT, primary_key=True, related_name="funnel")
    generated = models.PositiveBigIntegerField()
    feasible = models.PositiveBigIntegerField()
    judged = models.PositiveBigIntegerField()
    assumed = models.PositiveBigIntegerField(help_text="Taken to keep their label, with no judge.")
    label_preserving = models.PositiveBigIntegerField(help_text="Whether judged or assumed to be.")
    failing = models.PositiveBigIntegerField(help_text="Of the label-preserving.")
    feasible_failing = models.PositiveBigIntegerField(help_text="Whatever became of their label.")
