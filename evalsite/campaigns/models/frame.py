import json
from functools import cached_property
from typing import Any

from django.db import models
from django.utils import timezone

from adjudication.append_only import AppendOnly
from evalsite.campaigns.models.campaign import Campaign


class Frame(AppendOnly):
    """The contested cases from which `validity.judged_cases` were drawn, frozen before anyone read."""

    campaign = models.OneToOneField(Campaign, models.PROTECT, related_name="frame")
    cases = models.PositiveIntegerField(help_text="N: all of the campaign's.")
    standing = models.PositiveIntegerField(help_text="C: right when clean, and not already broken.")
    unscored = models.PositiveIntegerField(help_text="With no clean run, and so not among the standing.")
    contested = models.PositiveIntegerField(help_text="M: those of the standing that were contested.")
    drawn = models.PositiveIntegerField(help_text="m: those of the contested that readers get.")
    document_json = models.TextField(
        help_text="The format, the seed, the cases by index, and each drawn one's artifacts in reading order."
    )
    sha256 = models.CharField(max_length=64)
    created = models.DateTimeField(default=timezone.now)

    @cached_property
    def document(self) -> dict[str, Any]:
        return dict(json.loads(self.document_json))
