from django.conf import settings
from django.db import models

from evalsite.campaigns.models.amendment import Amendment
from evalsite.campaigns.models.campaign import Campaign


class Replay(models.Model):
    """Ties a campaign to one in this installation whose artifacts it replays. The evidence is in the amendment."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="replays")
    old = models.ForeignKey(Campaign, models.PROTECT, related_name="+")
    amendment = models.OneToOneField(
        Amendment, models.PROTECT, null=True, related_name="+", help_text="Empty while it is only planned."
    )
    planned_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    last_judgment = models.BigIntegerField(
        null=True, help_text="The old study's judgments up to this id may be reused. Empty if none may."
    )

    class Meta:
        ordering = ["pk"]
