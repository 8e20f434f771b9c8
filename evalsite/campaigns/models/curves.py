import json
from functools import cached_property

from django.db import models

from adjudication.append_only import AppendOnly
from adjudication.exact_json import ExactJSONField
from evalsite.campaigns.models.campaign import Campaign
from evalsite.campaigns.models.evidence import Case
from solver.sweeps import records


class Sweep(AppendOnly):
    """A request to run the campaign's methods at other radii. It changes no state."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="sweeps")
    number = models.PositiveIntegerField()
    document_json = models.TextField(help_text="Text, like the protocol, because the log holds its hash.")

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="sweeps_in_order")]

    @cached_property
    def request(self) -> records.Request:
        return records.Request.model_validate(json.loads(self.document_json))


class SweepResult(AppendOnly):
    """What one job of a sweep found. The other fields repeat the document's sums, so that pages can add them up."""

    sweep = models.ForeignKey(Sweep, models.PROTECT, related_name="results")
    document_json = models.TextField(help_text="The log holds its hash.")
    cases = models.PositiveIntegerField()
    errors = models.PositiveIntegerField(help_text="The cases on which some of the work failed.")
    forward = models.PositiveBigIntegerField()
    backward = models.PositiveBigIntegerField()
    draws = models.PositiveBigIntegerField()

    class Meta:
        ordering = ["pk"]


class SweptCase(models.Model):
    """Derived from the sweeps' results. The fields are those of `solver.statistics.curves.Swept`."""

    case = models.OneToOneField(Case, models.PROTECT, primary_key=True, related_name="swept")
    proved = models.FloatField(null=True)
    checkable = models.FloatField(null=True)
    broken = models.FloatField(null=True)
    contested = models.FloatField(null=True)


class StrengthTotals(models.Model):
    """Derived: the attempts' counts by strength, added up so that no page has to read them all."""

    campaign = models.OneToOneField(Campaign, models.PROTECT, primary_key=True, related_name="+")
    last_attempt = models.PositiveBigIntegerField(default=0, help_text="The id of the last one added.")
    totals = ExactJSONField(default=dict)
