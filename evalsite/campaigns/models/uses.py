from django.db import models

from adjudication.append_only import AppendOnly
from evalsite.campaigns.models.amendment import Amendment
from evalsite.campaigns.models.campaign import Campaign
from evalsite.campaigns.models.tombstone import Tombstone


class Use(AppendOnly):
    """One occasion on which examples met a system: a launch, an amendment, a trial or a calibration."""

    campaign = models.ForeignKey(Campaign, models.PROTECT, null=True, related_name="uses")
    tombstone = models.ForeignKey(
        Tombstone, models.PROTECT, null=True, related_name="uses", help_text="A use outlasts its campaign."
    )
    amendment = models.OneToOneField(Amendment, models.PROTECT, null=True, related_name="+")
    held_out = models.BooleanField(help_text="Otherwise they served as development cases.")
    created = models.DateTimeField(auto_now_add=True)


class UsedExample(AppendOnly):
    """Known by its content, so that a copy in another file or under another index is the same example."""

    use = models.ForeignKey(Use, models.PROTECT, related_name="examples", db_index=False)
    source = models.CharField(max_length=64)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["source", "use"], name="once_in_each_use")]
