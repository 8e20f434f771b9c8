from django.db import models
from django.utils import timezone

from adjudication.append_only import AppendOnly
from adjudication.exact_json import ExactJSONField
from evalsite.artifacts.models import Artifact
from evalsite.campaigns.deriving.marks import Awaits
from evalsite.campaigns.models.amendment import Amendment
from evalsite.campaigns.models.campaign import Campaign
from evalsite.campaigns.models.jobs import Job
from solver.evidence import CleanOutcome
from solver.states import State


class Case(models.Model):
    KEY_PREFIX = "original-"

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="cases")
    index = models.PositiveIntegerField(help_text="The example's position in the data, from 0.")
    label = models.IntegerField()
    source = models.CharField(
        max_length=64, db_index=True, help_text="The content hash of the untouched original."
    )
    sampled = models.BooleanField(
        default=False, help_text="Drawn at launch: readers get its original and a random candidate."
    )
    drawn = models.BooleanField(
        null=True, help_text="From the campaign's frame. Empty if there is none, or none yet."
    )
    queue = ExactJSONField(
        default=list, help_text="If drawn, its witnesses' ids in the frozen reading order."
    )

    # The clean run: written once, by the case's first job.
    clean_job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    clean_outcome = models.CharField(max_length=20, blank=True)
    clean_fails = models.BooleanField(default=False)
    prediction = models.IntegerField(null=True)
    outputs = ExactJSONField(default=list)
    suspicion = models.FloatField(null=True)
    measurement = ExactJSONField(null=True, help_text="Random systems: the original on fresh draws.")
    verdict = ExactJSONField(null=True, help_text="The rule's word on the original.")
    clean_forward = models.PositiveBigIntegerField(default=0)
    clean_draws = models.PositiveBigIntegerField(default=0)

    finished = models.BooleanField(default=False, help_text="No machine work on it is left.")

    # Derived from the evidence by `case_states.refresh`, and kept here so that pages can filter and count.
    state = models.CharField(max_length=20, default=State.PENDING.value)
    frozen_state = models.CharField(
        max_length=20, default=State.PENDING.value, help_text="Without amendments."
    )
    basis = models.TextField(blank=True, help_text="What settled it, or the reason for an error.")
    witness = models.ForeignKey("Candidate", models.PROTECT, null=True, related_name="+")
    chosen = models.ForeignKey(
        "Candidate",
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="Random systems: the last one measured.",
    )
    distance_floor = models.FloatField(null=True, help_text="Proved: no witness is closer than this.")
    failing_unjudged = models.PositiveIntegerField(default=0)
    solver_attested = models.BooleanField(default=False)
    awaits = models.CharField(max_length=20, default=Awaits.NOTHING.value)
    outcome = models.CharField(
        max_length=30, blank=True, help_text="The original's, scored as a candidate is."
    )
    read_as = models.CharField(max_length=10, blank=True)
    readers_label = models.IntegerField(null=True, help_text="The class that readers gave the original.")

    class Meta:
        ordering = ["index"]
        constraints = [models.UniqueConstraint(fields=["campaign", "index"], name="one_row_for_each_case")]
        indexes = [
            models.Index(fields=["campaign", "state", "index"], name="cases_by_state"),
            # A report groups every case by the first row of these, and adds up the second, without reading the table.
            models.Index(
                fields=[
                    *(
                        "campaign",
                        "clean_outcome",
                        "state",
                        "solver_attested",
                        "label",
                        "frozen_state",
                        "awaits",
                    ),
                    *("distance_floor", "witness", "finished", "clean_fails", "clean_forward", "clean_draws"),
                ],
                name="cases_for_counting",
            ),
        ]

    @property
    def is_rejected(self) -> bool:
        return self.clean_outcome == CleanOutcome.REJECTED

    @property
    def item_key(self) -> str:
        """Its original's name in the campaign's study."""
        return f"{self.KEY_PREFIX}{self.pk}"


class Attempt(AppendOnly):
    """One method's work on one case. The fields are those of `solver.evidence.Attempt`."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="attempts")
    job = models.ForeignKey(Job, models.PROTECT, related_name="attempts")
    amendment = models.ForeignKey(Amendment, models.PROTECT, null=True, related_name="attempts")
    method = models.CharField(max_length=60)
    outcome = models.CharField(max_length=20)
    seconds = models.FloatField()
    generated = models.PositiveBigIntegerField()
    feasible = models.PositiveBigIntegerField()
    failing = models.PositiveBigIntegerField()
    suspects = models.PositiveBigIntegerField()
    dismissed = models.PositiveBigIntegerField()
    ruled = models.PositiveBigIntegerField()
    valid = models.PositiveBigIntegerField()
    valid_failing = models.PositiveBigIntegerField()
    forward = models.PositiveBigIntegerField()
    backward = models.PositiveBigIntegerField()
    draws = models.PositiveBigIntegerField()
    validation_forward = models.PositiveBigIntegerField()
    validation_draws = models.PositiveBigIntegerField()
    baseline = models.BooleanField()
    details = ExactJSONField()
    bound = models.FloatField(null=True)
    solver_attested = models.BooleanField()
    certificate = models.ForeignKey(Artifact, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)
    objective = models.CharField(max_length=20, blank=True)
    status = models.CharField(max_length=40, blank=True)
    objective_value = models.FloatField(null=True)
    objective_bound = models.FloatField(null=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["job", "case", "method"], name="work_is_stored_once")]


class Candidate(AppendOnly):
    """A changed input with the referee's findings. Those that it rejected are kept too."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="candidates")
    attempt = models.ForeignKey(Attempt, models.PROTECT, related_name="candidates")
    artifact = models.ForeignKey(Artifact, models.PROTECT, related_name="+")
    parameters = ExactJSONField(help_text="One setting for each transform, in the order applied.")
    checks = ExactJSONField(help_text="The referee's checks, each with a `name` and whether it `passed`.")
    feasible = models.BooleanField()
    failing = models.BooleanField()
    fails_as_shown = models.BooleanField(
        null=True,
        help_text="A float32 witness for readers: whether the 8-bit picture that they get fails too.",
    )
    distance = models.FloatField(null=True)
    margin = models.FloatField(null=True)
    prediction = models.IntegerField(null=True)
    outputs = ExactJSONField()
    rejected = models.BooleanField(help_text="By the system's rejection rule.")
    suspicion = models.FloatField(null=True)
    verdict = ExactJSONField(null=True)
    proxy = models.FloatField(null=True)
    flags = ExactJSONField()
    selected = models.BooleanField()
    inclusion = models.FloatField(null=True)
    selection = ExactJSONField(null=True)
    measurement = ExactJSONField(null=True)

    class Meta:
        ordering = ["pk"]

    @property
    def is_witness(self) -> bool:
        return self.feasible and self.failing

    @property
    def stratum(self) -> str:
        """Why it was stored. Only those drawn at random say anything of the rest."""
        if self.inclusion is None:
            return "selected"
        return "both" if self.selected else "random"

    @property
    def item_key(self) -> str:
        """Its name in the campaign's study."""
        return str(self.pk)
