from django.conf import settings
from django.db import models
from django.utils import timezone

from adjudication.append_only import AppendOnly
from adjudication.models.evidence import Answered
from adjudication.models.items import Item
from adjudication.models.study import Edition, Enrolment, Study, random_token


class Origin(models.TextChoices):
    PANEL = "panel"  # reads here, through a panel's link
    ELSEWHERE = "elsewhere"  # read in another tool, and never signs in
    TEAM = "team"  # was on the team of the installation that a study was copied from


class Outsider(models.Model):
    """A reader who is not on the team. Their account has no password, and serves for every study."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.PROTECT, related_name="outsider")
    origin = models.CharField(max_length=20, choices=Origin)
    name = models.CharField(max_length=200, help_text="A participant id, or a rater's name in another tool.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["origin", "name"], name="one_account_for_each_name")]


class Panel(models.Model):
    """The link by which a panel's participants enter a study."""

    study = models.OneToOneField(Study, models.PROTECT, related_name="panel")
    secret = models.CharField(max_length=32, unique=True, default=random_token)
    completion_code = models.CharField(max_length=64)
    fallback_code = models.CharField(max_length=64, blank=True)
    prolific = models.BooleanField(default=True)
    most_participants = models.PositiveIntegerField(null=True, blank=True)
    most_items = models.PositiveIntegerField(null=True, blank=True)
    closed = models.BooleanField(default=False, help_text="Nobody new may enter.")


class Ending(models.TextChoices):
    COMPLETED = "completed"
    FAILED_TRAINING = "failed training"
    NOTHING_READ = "nothing read"


class Participant(models.Model):
    panel = models.ForeignKey(Panel, models.PROTECT, related_name="participants")
    enrolment = models.OneToOneField(Enrolment, models.PROTECT, related_name="participant")
    panel_study = models.CharField(max_length=64, blank=True, help_text="The panel's STUDY_ID.")
    panel_session = models.CharField(max_length=64, blank=True, help_text="The panel's SESSION_ID.")
    ending = models.CharField(max_length=20, choices=Ending, blank=True)
    code = models.CharField(max_length=64, blank=True, help_text="The one that they were shown.")
    ended = models.DateTimeField(null=True)


class Export(AppendOnly):
    """Tasks that were handed out to be read in another tool."""

    study = models.ForeignKey(Study, models.PROTECT, related_name="exports")
    number = models.PositiveIntegerField()
    edition = models.ForeignKey(Edition, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["number"]
        constraints = [models.UniqueConstraint(fields=["study", "number"], name="exports_in_order")]


class Task(AppendOnly):
    """An item under the name that it has in one export."""

    export = models.ForeignKey(Export, models.PROTECT, related_name="tasks")
    token = models.CharField(max_length=32, unique=True)
    item = models.ForeignKey(Item, models.PROTECT, related_name="+")


class Import(AppendOnly):
    study = models.ForeignKey(Study, models.PROTECT, related_name="imports")
    number = models.PositiveIntegerField()
    file_name = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    human = models.BooleanField(help_text="As declared. Labels from a script or a model make no judgments.")
    blank = models.PositiveIntegerField(
        default=0, help_text="A table's rows with no label; they are not kept."
    )
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["study", "number"], name="imports_in_order"),
            models.UniqueConstraint(fields=["study", "sha256"], name="a_file_is_imported_once"),
        ]


class ImportedRow(Answered):
    """One row of an imported file, and what became of it."""

    batch = models.ForeignKey(Import, models.PROTECT, related_name="rows")
    place = models.CharField(max_length=60, help_text="Where it is in the file.")
    task = models.ForeignKey(Task, models.PROTECT, related_name="+")
    rater = models.CharField(max_length=200)
    mark = models.CharField(max_length=100, blank=True, help_text="The other tool's name for the annotation.")
    fate = models.CharField(max_length=20, help_text="An `outside.fates.Fate`.")
    saw_sibling = models.BooleanField(default=False)
