from django.db import models

from evalsite.artifacts.models import Artifact
from evalsite.campaigns.models.campaign import Campaign


class Attachment(models.Model):
    """A file that a protocol names besides its model and data. It can be replaced until launch."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="attachments")
    place = models.CharField(max_length=200, help_text="The key that names it, such as system.reject.model.")
    name = models.CharField(max_length=255)
    artifact = models.ForeignKey(Artifact, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "place"], name="one_file_for_each_key")]
