import json
from functools import cached_property, lru_cache
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse

from adjudication import locks, lookups
from adjudication.exact_json import ExactJSONField
from adjudication.models import Medium, Study
from evalsite.campaigns.models.library import DataFile, ModelFile, System, ThreatSpec
from solver.evaluation.particulars import Particulars
from solver.protocol import Protocol, parse_protocol


class Status(models.TextChoices):
    DRAFT = "draft"
    RUNNING = "running"
    PAUSED = "paused"
    CANCELLED = "cancelled"
    FINISHED = "finished"


@lru_cache(maxsize=32)
def _parsed(protocol_json: str) -> Protocol:
    return parse_protocol(json.loads(protocol_json), is_stored=True)


class Campaign(models.Model):
    name = models.CharField(max_length=200)
    status = models.CharField(max_length=20, choices=Status, default=Status.DRAFT)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    draft = ExactJSONField(default=dict, help_text="A campaign file as plain data, perhaps incomplete.")
    model_file = models.ForeignKey(ModelFile, models.PROTECT, null=True, related_name="campaigns")
    data_file = models.ForeignKey(DataFile, models.PROTECT, null=True, related_name="campaigns")
    trial_of = models.ForeignKey(
        "self",
        models.PROTECT,
        null=True,
        related_name="trials",
        help_text="A trial runs on the development cases of this other campaign.",
    )

    # Set at launch and never again. The protocol is kept as text so that no database can respell what was hashed.
    protocol_json = models.TextField(blank=True)
    protocol_sha256 = models.CharField(max_length=64, blank=True, db_index=True)
    particulars_json = models.TextField(blank=True, help_text="The exact attacks, and any calibrated limit.")
    preflight = ExactJSONField(default=list, help_text="What was observed before any attack.")
    system = models.ForeignKey(System, models.PROTECT, null=True, related_name="campaigns")
    threat = models.ForeignKey(ThreatSpec, models.PROTECT, null=True, related_name="campaigns")
    study = models.OneToOneField("adjudication.Study", models.PROTECT, null=True, related_name="+")
    notices = ExactJSONField(default=list, help_text="Why a method in the protocol does not run.")
    provable = models.BooleanField(default=False, help_text="Whether the verifier runs.")
    launched = models.DateTimeField(null=True)

    ended = models.DateTimeField(null=True)
    archived = models.DateTimeField(null=True, help_text="While it is set, the log refuses every change.")

    # Only a campaign that was imported from another installation has these. It is read-only.
    bundle_sha256 = models.CharField(max_length=64, null=True, unique=True)  # noqa: DJ001
    origin = ExactJSONField(null=True, help_text="What its bundle said that cannot be worked out here.")

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(status=Status.DRAFT, protocol_sha256="")
                | ~Q(status=Status.DRAFT) & ~Q(protocol_sha256=""),
                name="frozen_unless_draft",
            )
        ]

    def get_absolute_url(self) -> str:
        return reverse("campaigns:setup" if self.is_draft else "campaigns:result", args=[self.pk])

    @property
    def is_draft(self) -> bool:
        return self.status == Status.DRAFT

    @property
    def is_imported(self) -> bool:
        return self.bundle_sha256 is not None

    @property
    def is_working(self) -> bool:
        return self.status in (Status.RUNNING, Status.PAUSED) and not self.is_imported

    @property
    def is_text(self) -> bool:
        stored = self.data_file or self.model_file
        return stored is not None and stored.is_text

    @property
    def medium(self) -> Medium:
        return Medium.TEXT if self.is_text else Medium.IMAGE

    @cached_property
    def protocol(self) -> Protocol:
        """The frozen protocol of a launched campaign."""
        return _parsed(self.protocol_json)

    @cached_property
    def particulars(self) -> Particulars:
        return Particulars.model_validate_json(self.particulars_json)

    @cached_property
    def class_names(self) -> list[str]:
        assert self.model_file, "a launched campaign has a model"
        return list(self.protocol.data.classes or map(str, range(self.model_file.class_count)))

    @classmethod
    def lock(cls, campaign_id: int) -> Self:
        """Every transaction that changes a campaign or its evidence takes this lock first, but for an answer.

        It includes the study's, so it waits for the answers that are being stored, and later ones wait for it.
        """
        locks.lock_study_of(cls, campaign_id)
        campaign = cls.objects.select_for_update(no_key=True).get(pk=campaign_id)
        if campaign.study_id:  # it may have been launched while this waited
            locks.lock_study_of(cls, campaign_id)
        return campaign

    def lock_log(self) -> None:
        """All that is left to lock for someone who shares or holds the study."""
        lookups.lock(type(self), "id", self.pk)

    @classmethod
    def of_study(cls, study: Study) -> Self | None:
        campaign = lookups.row(cls, study_id=study.pk)
        if campaign:
            campaign.study = study
        return campaign


class Role(models.TextChoices):
    EVALUATOR = "evaluator"
    READER = "reader"
    ADJUDICATOR = "adjudicator"
    AUDITOR = "auditor"


class Membership(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "user", "role"], name="each_role_once")]


class InvitedRole(models.Model):
    """A role that goes to whoever accepts the invitation."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="invited_roles")
    invitation = models.OneToOneField("accounts.Invitation", models.CASCADE, related_name="+")
    role = models.CharField(max_length=20, choices=Role)
