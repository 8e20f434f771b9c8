from django.conf import settings
from django.db import models

from adjudication.exact_json import ExactJSONField
from evalsite.campaigns.models.campaign import Campaign
from evalsite.campaigns.models.jobs import Leased


class Upload(Leased):
    """The first step of a set-up, put aside while a worker reads its files."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    draft = models.ForeignKey(Campaign, models.CASCADE, null=True, related_name="+")
    form = ExactJSONField(help_text="Everything that was typed, as pairs of a name and a value.")
    delivery = ExactJSONField(help_text="The files, and how to read them: an `intake.Delivery`.")
    place = models.CharField(max_length=40, blank=True, help_text="The key whose file is being read.")
    receipt = ExactJSONField(null=True, help_text="What came of them: an `intake.Receipt`.")
    is_collected = models.BooleanField(default=False, help_text="Whether the form has been taken up again.")
    created = models.DateTimeField(auto_now_add=True)
