from django.db import models

from adjudication.append_only import AppendOnly


class Artifact(AppendOnly):
    """Bytes that never change, known by their hash."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.BigIntegerField()
    created = models.DateTimeField(auto_now_add=True)


class Discard(models.Model):
    """An artifact that a deleted campaign named. After a wait it is removed, unless something still needs it."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    since = models.DateTimeField(db_index=True)
    is_removed = models.BooleanField(default=False, help_text="Then the row stays a while, as a warning.")
