"""What campaigns are made from. None of it changes once stored, so campaigns can share it."""

from django.conf import settings
from django.db import models

from adjudication.append_only import AppendOnly
from adjudication.exact_json import ExactJSONField
from evalsite.artifacts.models import Artifact


class ModelFile(AppendOnly):
    name = models.CharField(max_length=255, help_text="The file's name when it was uploaded.")
    artifact = models.ForeignKey(
        Artifact, models.PROTECT, related_name="+", help_text="With all weights inside."
    )
    input_shape = ExactJSONField()
    class_count = models.PositiveIntegerField()
    class_names = ExactJSONField(default=list, help_text="Those that the model itself carries.")
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    @property
    def is_text(self) -> bool:
        return not self.input_shape


class DataFile(AppendOnly):
    """A data set as it was uploaded, and as it was understood."""

    name = models.CharField(max_length=255)
    inputs = models.ForeignKey(Artifact, models.PROTECT, related_name="+")
    labels_name = models.CharField(max_length=255, blank=True)
    labels = models.ForeignKey(Artifact, models.PROTECT, null=True, related_name="+")
    pixel_array = models.ForeignKey(
        Artifact, models.PROTECT, related_name="+", help_text="NPY, [N, C, H, W]; for texts, JSON."
    )
    label_array = models.ForeignKey(Artifact, models.PROTECT, related_name="+", help_text="NPY, [N].")
    index_array = models.ForeignKey(
        Artifact,
        models.PROTECT,
        null=True,
        related_name="+",
        help_text="NPY, [N]. If the arrays hold only the examples that came in a bundle, their indexes.",
    )
    class_names = ExactJSONField(default=list, help_text="What the labels index, if the files gave names.")
    is_numbered = models.BooleanField(default=False, help_text="Whether they gave those their order too.")
    recipe = ExactJSONField(default=dict, help_text="What the reader was told: a `library.Recipe`.")
    reading = ExactJSONField(default=dict, help_text="The keys of [data] that read the files alike again.")
    notes = ExactJSONField(default=list, help_text="What the reader understood, converted or ignored.")
    count = models.PositiveIntegerField()
    shape = ExactJSONField()
    uploaded_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    @property
    def is_text(self) -> bool:
        return not self.shape


class System(AppendOnly):
    """Campaigns that evaluate the same model behind the same stages share one row."""

    sha256 = models.CharField(max_length=64, unique=True)
    model = models.ForeignKey(Artifact, models.PROTECT, related_name="+")
    parameters = ExactJSONField(help_text="The stages, the rejection rule and the aggregation.")


class ThreatSpec(AppendOnly):
    """Campaigns with the same threat share one row."""

    sha256 = models.CharField(max_length=64, unique=True)
    family = models.CharField(max_length=40)
    parameters = ExactJSONField()
