from django.db import models


class Lane(models.TextChoices):
    ALL = "all"  # one of the `--workers N`, which take any work
    SHORT = "short"  # a pool's extra worker, for what somebody is waiting for
    SWEEPER = "sweeper"  # takes no work; every pool sweeps too


class Presence(models.Model):
    """A worker or a sweeper that was alive a moment ago. Only pages and health checks rely on it."""

    name = models.CharField(max_length=300, primary_key=True)
    machine = models.CharField(max_length=300)
    pid = models.PositiveIntegerField()
    lane = models.CharField(max_length=20, choices=Lane)
    only_campaign = models.PositiveBigIntegerField(null=True, help_text="`counterproof run` serves just one.")
    memory = models.PositiveBigIntegerField(help_text="Resident bytes, with those of its child processes.")
    started = models.DateTimeField()
    seen = models.DateTimeField()
