import hashlib
import json
import secrets
from typing import Any

from django.conf import settings
from django.db import models
from django.utils import timezone

from adjudication import lookups
from adjudication.append_only import AppendOnly
from adjudication.design import Design, Mode, Rule
from adjudication.exact_json import ExactJSONField


def random_token() -> str:
    return secrets.token_urlsafe(16)


def neutral_title() -> str:
    """A name that says nothing of the campaign. With no vowels it cannot spell a word."""
    return "Study " + "".join(secrets.choice("BCDFGHJKMNPQRSTVWXZ23456789") for _ in range(4))


def json_hash(document: object) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


class Medium(models.TextChoices):
    IMAGE = "image"
    TEXT = "text"


class Study(models.Model):
    """Its classes and design never change. Its instructions change only by a new edition."""

    token = models.CharField(max_length=32, unique=True, default=random_token)
    title = models.CharField(max_length=32, default=neutral_title)
    medium = models.CharField(max_length=10, choices=Medium, default=Medium.IMAGE)
    classes = ExactJSONField()
    mode = models.CharField(max_length=10)
    reads = models.PositiveSmallIntegerField()
    rule = models.CharField(max_length=20)
    controls = models.FloatField()
    qualification = models.FloatField()
    locked = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding and kwargs.get("update_fields") != ["locked"]:
            raise TypeError("A study's classes and design never change: judgments rest on them.")
        super().save(*args, **kwargs)

    @property
    def design(self) -> Design:
        return Design(Mode(self.mode), self.reads, Rule(self.rule), self.controls, self.qualification)

    @property
    def classes_sha256(self) -> str:
        return json_hash(self.classes)

    @property
    def edition(self) -> "Edition":
        """The instructions in force."""
        return max(lookups.rows(Edition, study_id=self.pk), key=lambda edition: edition.number)


class Edition(AppendOnly):
    """One version of what readers are told."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="editions")
    number = models.PositiveIntegerField()
    instructions = models.TextField()
    expertise = models.TextField(blank=True, help_text="What a reader must confirm that they have.")
    examples = ExactJSONField(
        default=list, help_text="Each has `stimulus` (a hash), `source`, `answer` (a class index) and `note`."
    )
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="editions_in_order")]

    @property
    def sha256(self) -> str:
        return json_hash([self.instructions, self.expertise, self.examples])


class Enrolment(models.Model):
    """It outlasts a withdrawal, so that a reader keeps their pseudonym."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="enrolments")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="enrolments")
    number = models.PositiveIntegerField()
    active = models.BooleanField(default=True)
    adjudicator = models.BooleanField(default=False, help_text="Gets the disputed items, and no others.")
    briefed = models.PositiveIntegerField(
        default=0, help_text="The last edition that they confirmed, with its expertise; 0 for none."
    )
    qualified = models.BooleanField(null=True, help_text="Empty until they have finished the training.")
    attempt = models.PositiveSmallIntegerField(default=1, help_text="At the training.")
    answered = models.PositiveIntegerField(default=0, help_text="Training aside; kept here to save a count.")
    quota = models.PositiveIntegerField(null=True, help_text="The most that they may answer, training aside.")
    asked = models.DateTimeField(null=True, help_text="When they last asked for an item.")
    excluded = models.BooleanField(default=False, help_text="Their judgments are kept, and do not count.")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "reader"], name="enrolled_once"),
            models.UniqueConstraint(fields=["study", "number"], name="pseudonyms_differ"),
        ]

    def has_quota_for(self, more: int) -> bool:
        return self.quota is None or self.answered + more <= self.quota

    @property
    def pseudonym(self) -> str:
        return f"R{self.number}"


class Event(AppendOnly):
    """Something that was done to a study, such as an exclusion, a new edition or the lock."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="events")
    kind = models.CharField(max_length=40)
    by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    reason = models.TextField(blank=True)
    facts = ExactJSONField(help_text="With no floats. Readers appear under their pseudonyms.")
    amendment = models.BooleanField(help_text="The study had been locked before.")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
