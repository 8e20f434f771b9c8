"""Indexes of the review. What was said, by whom and when is in the log entry that each row points at."""

from django.db import models

from adjudication.append_only import AppendOnly
from evalsite.campaigns.models.evidence import Case
from evalsite.campaigns.models.log import LogEntry


class NoteKind(models.TextChoices):
    FLAG = "flag"
    CLEAR = "clear-flag"
    COMMENT = "comment"
    REVIEWED = "reviewed"
    AGREED = "agreed"  # this and the next two are how a recheck ended
    DISAGREED = "disagreed"
    FAILED = "failed"


class CaseNote(AppendOnly):
    entry = models.OneToOneField(LogEntry, models.PROTECT, primary_key=True, related_name="+")
    case = models.ForeignKey(Case, models.PROTECT, related_name="notes")
    kind = models.CharField(max_length=20, choices=NoteKind, db_index=True)

    class Meta:
        ordering = ["pk"]


class SampledCase(AppendOnly):
    """A member of the review sample that this entry drew."""

    entry = models.ForeignKey(LogEntry, models.PROTECT, related_name="sampled")
    case = models.ForeignKey(Case, models.PROTECT, related_name="review_samples")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["entry", "case"], name="sampled_once")]
