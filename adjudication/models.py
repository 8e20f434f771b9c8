import hashlib
import json
import secrets

from django.conf import settings
from django.db import models
from django.db.models import Q

from adjudication.append_only import AppendOnly
from adjudication.choices import Choice, from_columns

MAX_SEATS = 3


def random_token() -> str:
    return secrets.token_urlsafe(16)


def random_position() -> int:
    return secrets.randbits(62)


def neutral_title() -> str:
    """A name that says nothing of the campaign. With no vowels it cannot spell a word."""
    return "Study " + "".join(secrets.choice("BCDFGHJKMNPQRSTVWXZ23456789") for _ in range(4))


class Medium(models.TextChoices):
    IMAGE = "image"
    TEXT = "text"


class Study(models.Model):
    token = models.CharField(max_length=32, unique=True, default=random_token)
    title = models.CharField(max_length=32, default=neutral_title)
    medium = models.CharField(max_length=10, choices=Medium, default=Medium.IMAGE)
    classes = models.JSONField()
    instructions = models.TextField()
    reads = models.PositiveSmallIntegerField(help_text="First reads for each item.")
    created = models.DateTimeField(auto_now_add=True)

    @property
    def version(self) -> str:
        """The SHA-256 of what readers are asked: the class list, in order, and the instructions."""
        return hashlib.sha256(json.dumps([self.classes, self.instructions]).encode()).hexdigest()


class Enrolment(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="enrolments")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="enrolments")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "reader"], name="enrolled_once")]


class Stimulus(AppendOnly):
    """The exact file that readers are sent. It has its own table so that searches for items stay narrow."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()


class Item(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="items")
    key = models.CharField(max_length=200, help_text="The caller's name for the item; never shown.")
    source = models.CharField(max_length=128, help_text="The content hash of the original example.")
    artifact_sha256 = models.CharField(max_length=64)
    stimulus = models.ForeignKey(Stimulus, models.PROTECT, related_name="+")
    position = models.BigIntegerField(default=random_position)
    seats = models.PositiveSmallIntegerField(help_text="Reads wanted so far; a disagreement adds one.")
    settled = models.BooleanField(default=False, help_text="Has a resolution; kept here to be indexed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key"], name="one_item_for_each_key")]
        indexes = [
            models.Index(fields=["study", "position"], condition=Q(settled=False), name="unsettled_items"),
            models.Index(fields=["study", "source"], name="items_of_a_source"),
        ]


class Lease(models.Model):
    """A reader's hold on one seat of an item. It is kept after it lapses, as the record of what they saw."""

    token = models.CharField(max_length=32, unique=True, default=random_token)
    item = models.ForeignKey(Item, models.PROTECT, related_name="leases")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="leases")
    source = models.CharField(max_length=128, help_text="The item's source, copied for the constraint.")
    repeat = models.BooleanField(default=False, help_text="The reader had seen another item of the source.")
    seat = models.PositiveSmallIntegerField(null=True, help_text="Empty once the seat has been given up.")
    answered = models.BooleanField(default=False)
    served = models.DateTimeField()
    expires = models.DateTimeField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "seat"], name="one_reader_in_each_seat"),
            models.CheckConstraint(condition=Q(seat__lt=MAX_SEATS), name="seats_are_limited"),
            models.UniqueConstraint(fields=["item", "reader"], name="one_seat_for_each_reader"),
            models.UniqueConstraint(
                fields=["reader", "source"], condition=Q(repeat=False), name="one_item_of_each_source"
            ),
        ]
        indexes = [
            models.Index(fields=["source", "reader"], name="leases_of_a_source"),
            models.Index(fields=["reader"], condition=Q(answered=False), name="unanswered_leases"),
        ]


class Unblinding(AppendOnly):
    """The user has been shown the answers for this source."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="unblindings")
    source = models.CharField(max_length=128)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "source"], name="unblinded_once")]


class Answered(AppendOnly):
    answer = models.PositiveIntegerField(null=True, help_text="A class index, if one was chosen.")
    unusable = models.BooleanField(default=False)

    class Meta:
        abstract = True

    @property
    def choice(self) -> Choice:
        return from_columns(self.answer, self.unusable)


class Judgment(Answered):
    item = models.ForeignKey(Item, models.PROTECT, related_name="judgments")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="judgments")
    blind = models.BooleanField()
    artifact_sha256 = models.CharField(max_length=64)
    stimulus_sha256 = models.CharField(max_length=64)
    study_version = models.CharField(max_length=64)
    time_taken = models.DurationField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "reader"], name="one_judgment_by_each_reader")]


class Resolution(Answered):
    """How an item was settled. The latest one counts."""

    item = models.ForeignKey(Item, models.PROTECT, related_name="resolutions")
    created = models.DateTimeField(auto_now_add=True)
