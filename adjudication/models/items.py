import secrets

from django.conf import settings
from django.db import models
from django.db.models import F, Q

from adjudication.append_only import AppendOnly
from adjudication.design import MAX_SEATS
from adjudication.models.study import Study, random_token


def random_position() -> int:
    return secrets.randbits(62)


class Stimulus(AppendOnly):
    """The exact file that readers are sent. It has its own table so that searches for items stay narrow."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    content = models.BinaryField()


class Purpose(models.TextChoices):
    QUESTION = "question"  # has seats, and is settled
    CONTROL = "control"  # any reader may get it once, and cannot tell it from a question
    TRAINING = "training"  # every reader gets it first, with feedback


class Item(models.Model):
    study = models.ForeignKey(Study, models.PROTECT, related_name="items")
    key = models.CharField(max_length=200, help_text="The caller's name for the item; never shown.")
    purpose = models.CharField(max_length=10, choices=Purpose, default=Purpose.QUESTION)
    expected = models.PositiveIntegerField(
        null=True,
        help_text="The known class. A question has none, and nor has a control that is only a decoy.",
    )
    source = models.CharField(max_length=128, help_text="The content hash of the original example.")
    artifact_sha256 = models.CharField(max_length=64)
    stimulus = models.ForeignKey(Stimulus, models.PROTECT, related_name="+")
    reference = models.ForeignKey(
        Stimulus, models.PROTECT, null=True, related_name="+", help_text="The original, in paired mode."
    )
    position = models.BigIntegerField(default=random_position)
    seats = models.PositiveSmallIntegerField(help_text="Reads wanted so far; a disagreement may add one.")
    settled = models.BooleanField(default=False, help_text="Has a resolution; kept here to be indexed.")
    disputed = models.BooleanField(default=False, help_text="Waits for an adjudicator; likewise.")

    class Meta:
        # Without statistics, PostgreSQL takes any index that starts with the study to be as good as the right one.
        constraints = [models.UniqueConstraint(fields=["key", "study"], name="one_item_for_each_key")]
        indexes = [
            models.Index(
                fields=["study", "purpose", "position"], condition=Q(settled=False), name="unsettled_items"
            ),
            models.Index(fields=["study", "position"], condition=Q(disputed=True), name="disputed_items"),
            models.Index(fields=["source", "study", "purpose"], name="items_of_a_source"),
        ]


class Seat(models.Model):
    """Room for one vote. A question has a row for each read that it wants, and a row has at most one holder.

    Its key is the item's times MAX_SEATS, plus its number, so that a check on one lease can tie the two together.
    """

    id = models.BigIntegerField(primary_key=True)


class Lease(models.Model):
    """An item in a reader's hands. It is kept after it lapses, as the record of what they saw."""

    token = models.CharField(max_length=32, unique=True, default=random_token)
    item = models.ForeignKey(Item, models.PROTECT, related_name="leases")
    reader = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="leases")
    source = models.CharField(max_length=128, help_text="The item's source, copied for the constraint.")
    repeat = models.BooleanField(default=False, help_text="The reader had seen another item of the source.")
    seat = models.OneToOneField(
        Seat, models.PROTECT, null=True, related_name="+", help_text="Only for a vote, given or awaited."
    )
    attempt = models.PositiveSmallIntegerField(default=1, help_text="Above 1 only in repeated training.")
    adjudicating = models.BooleanField(default=False)
    answered = models.BooleanField(default=False)
    skipped = models.BooleanField(default=False)
    comment = models.TextField(blank=True, help_text="Given with a skip.")
    served = models.DateTimeField()
    expires = models.DateTimeField()

    class Meta:
        constraints = [
            models.CheckConstraint(
                condition=Q(seat__gte=F("item") * MAX_SEATS, seat__lt=(F("item") + 1) * MAX_SEATS),
                name="a_seat_of_its_own_item",
            ),
            models.UniqueConstraint(fields=["item", "reader", "attempt"], name="one_lease_for_each_reader"),
            models.UniqueConstraint(
                fields=["reader", "source"], condition=Q(repeat=False), name="one_item_of_each_source"
            ),
        ]
        indexes = [
            models.Index(fields=["source", "reader"], name="leases_of_a_source"),
            models.Index(fields=["reader"], condition=Q(answered=False, skipped=False), name="open_leases"),
            models.Index(fields=["reader"], condition=Q(adjudicating=True), name="adjudicators_leases"),
        ]


class Unblinding(AppendOnly):
    """The user has been shown the answers for this source."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="unblindings")
    source = models.CharField(max_length=128)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "source"], name="unblinded_once")]
