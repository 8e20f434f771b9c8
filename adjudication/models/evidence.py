import json
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from adjudication.append_only import AppendOnly
from adjudication.choices import Choice, from_columns
from adjudication.models.items import Item
from adjudication.models.study import Edition


class Answered(AppendOnly):
    answer = models.PositiveIntegerField(null=True, help_text="A class index, if one was chosen.")
    unusable = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def choice(self) -> Choice:
        return from_columns(self.answer, self.unusable)


class Round(models.TextChoices):
    FIRST = "first"
    EXTRA = "extra"  # asked for because others disagreed, so it is left out of agreement
    ADJUDICATOR = "adjudicator"  # their own answer, before they saw the votes; it is not a vote
    SURPLUS = "surplus"  # came when the item had no seat for it; it is kept, and is not a vote


VOTES = (Round.FIRST, Round.EXTRA)


class Judgment(Answered):
    item = models.ForeignKey(Item, models.PROTECT, related_name="judgments")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="judgments")
    round = models.CharField(max_length=12, choices=Round, default=Round.FIRST)
    attempt = models.PositiveSmallIntegerField(default=1, help_text="Above 1 only in repeated training.")
    comment = models.TextField(blank=True)
    blind = models.BooleanField(
        help_text="They had not seen the answers nor, in blind mode, another item of the source."
    )
    elsewhere = models.BooleanField(default=False, help_text="Collected in another tool, and imported.")
    reused = models.TextField(
        blank=True, help_text="If it was given in another study: where, by whom and when, as JSON."
    )
    artifact_sha256 = models.CharField(max_length=64)
    stimulus_sha256 = models.CharField(max_length=64)
    reference_sha256 = models.CharField(max_length=64, blank=True)
    classes_sha256 = models.CharField(max_length=64)
    mode = models.CharField(max_length=10)
    edition = models.ForeignKey(Edition, models.PROTECT, related_name="+", help_text="The one that they saw.")
    instructions_sha256 = models.CharField(max_length=64)
    time_taken = models.DurationField(null=True)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "reader", "attempt"], name="one_judgment_by_each_reader")
        ]

    @property
    def provenance(self) -> dict[str, Any] | None:
        return dict(json.loads(self.reused)) if self.reused else None


class Resolution(Answered):
    """How an item was settled. The latest one counts."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="resolutions")
    basis = models.CharField(max_length=12, help_text="A `settling.Basis`.")
    by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+", help_text="The adjudicator."
    )
    reason = models.TextField(blank=True)
    created = models.DateTimeField(default=timezone.now)
