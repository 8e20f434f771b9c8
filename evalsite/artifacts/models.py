from django.db import models

from adjudication.append_only import AppendOnly


class Artifact(AppendOnly):
    """Bytes that never change, known by their hash."""

    sha256 = models.CharField(max_length=64, primary_key=True)
    size = models.BigIntegerField()
    created = models.DateTimeField(auto_now_add=True)
