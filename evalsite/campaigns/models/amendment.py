import json
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from adjudication.append_only import AppendOnly
from evalsite.campaigns.models.campaign import Campaign
from solver.attacks.planning import AttackPlan
from solver.protocol import SearchSpec


class Amendment(AppendOnly):
    """More work under a frozen protocol. It never changes the threat, the system or the failure event."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, related_name="amendments")
    number = models.PositiveIntegerField()
    document_json = models.TextField(help_text="What was asked, on which cases. Text, like the protocol.")
    sha256 = models.CharField(max_length=64)
    summary = models.TextField()
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["campaign", "number"], name="amendments_in_order")]

    @cached_property
    def document(self) -> dict[str, Any]:
        return dict(json.loads(self.document_json))

    @property
    def is_regeneration(self) -> bool:
        return bool(self.document.get("regenerate"))

    @property
    def search(self) -> SearchSpec:
        return SearchSpec.model_validate(self.document["search"])

    @property
    def attack_plan(self) -> AttackPlan:
        """Only an amendment that adds attacks has one."""
        return AttackPlan.model_validate(self.document["plan"])
