import django.db.models.deletion
import django.db.models.expressions
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import adjudication.exact_json
import adjudication.models.items
import adjudication.models.study


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Edition",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("instructions", models.TextField()),
                (
                    "expertise",
                    models.TextField(blank=True, help_text="What a reader must confirm that they have."),
                ),
                (
                    "examples",
                    adjudication.exact_json.ExactJSONField(
                        default=list,
                        help_text="Each has `stimulus` (a hash), `source`, `answer` (a class index) and `note`.",
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Item",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "key",
                    models.CharField(
                        help_text="The caller's name for the item; never shown.", max_length=200
                    ),
                ),
                (
                    "purpose",
                    models.CharField(
                        choices=[("question", "Question"), ("control", "Control"), ("training", "Training")],
                        default="question",
                        max_length=10,
                    ),
                ),
                (
                    "expected",
                    models.PositiveIntegerField(
                        help_text="The known class. A question has none, and nor has a control that is only a decoy.",
                        null=True,
                    ),
                ),
                (
                    "source",
                    models.CharField(help_text="The content hash of the original example.", max_length=128),
                ),
                ("artifact_sha256", models.CharField(max_length=64)),
                ("position", models.BigIntegerField(default=adjudication.models.items.random_position)),
                (
                    "seats",
                    models.PositiveSmallIntegerField(
                        help_text="Reads wanted so far; a disagreement may add one."
                    ),
                ),
                (
                    "settled",
                    models.BooleanField(
                        default=False, help_text="Has a resolution; kept here to be indexed."
                    ),
                ),
                (
                    "disputed",
                    models.BooleanField(default=False, help_text="Waits for an adjudicator; likewise."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Panel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "secret",
                    models.CharField(
                        default=adjudication.models.study.random_token, max_length=32, unique=True
                    ),
                ),
                ("completion_code", models.CharField(max_length=64)),
                ("fallback_code", models.CharField(blank=True, max_length=64)),
                ("prolific", models.BooleanField(default=True)),
                ("most_participants", models.PositiveIntegerField(blank=True, null=True)),
                ("most_items", models.PositiveIntegerField(blank=True, null=True)),
                ("closed", models.BooleanField(default=False, help_text="Nobody new may enter.")),
            ],
        ),
        migrations.CreateModel(
            name="Seat",
            fields=[
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Stimulus",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("content", models.BinaryField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Study",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=adjudication.models.study.random_token, max_length=32, unique=True
                    ),
                ),
                ("title", models.CharField(default=adjudication.models.study.neutral_title, max_length=32)),
                (
                    "medium",
                    models.CharField(
                        choices=[("image", "Image"), ("text", "Text")], default="image", max_length=10
                    ),
                ),
                ("classes", adjudication.exact_json.ExactJSONField()),
                ("mode", models.CharField(max_length=10)),
                ("reads", models.PositiveSmallIntegerField()),
                ("rule", models.CharField(max_length=20)),
                ("controls", models.FloatField()),
                ("qualification", models.FloatField()),
                ("locked", models.BooleanField(default=False)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("active", models.BooleanField(default=True)),
                (
                    "adjudicator",
                    models.BooleanField(default=False, help_text="Gets the disputed items, and no others."),
                ),
                (
                    "briefed",
                    models.PositiveIntegerField(
                        default=0,
                        help_text="The last edition that they confirmed, with its expertise; 0 for none.",
                    ),
                ),
                (
                    "qualified",
                    models.BooleanField(help_text="Empty until they have finished the training.", null=True),
                ),
                ("attempt", models.PositiveSmallIntegerField(default=1, help_text="At the training.")),
                (
                    "answered",
                    models.PositiveIntegerField(
                        default=0, help_text="Training aside; kept here to save a count."
                    ),
                ),
                (
                    "quota",
                    models.PositiveIntegerField(
                        help_text="The most that they may answer, training aside.", null=True
                    ),
                ),
                ("asked", models.DateTimeField(help_text="When they last asked for an item.", null=True)),
                (
                    "excluded",
                    models.BooleanField(
                        default=False, help_text="Their judgments are kept, and do not count."
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "reader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="enrolments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="enrolments",
                        to="adjudication.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "panel_study",
                    models.CharField(blank=True, help_text="The panel's STUDY_ID.", max_length=64),
                ),
                (
                    "panel_session",
                    models.CharField(blank=True, help_text="The panel's SESSION_ID.", max_length=64),
                ),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("completed", "Completed"),
                            ("failed training", "Failed Training"),
                            ("nothing read", "Nothing Read"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "code",
                    models.CharField(blank=True, help_text="The one that they were shown.", max_length=64),
                ),
                ("ended", models.DateTimeField(null=True)),
                (
                    "enrolment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participant",
                        to="adjudication.enrolment",
                    ),
                ),
                (
                    "panel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="participants",
                        to="adjudication.panel",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Resolution",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.PositiveIntegerField(help_text="A class index, if one was chosen.", null=True),
                ),
                ("unusable", models.BooleanField(default=False)),
                ("basis", models.CharField(help_text="A `settling.Basis`.", max_length=12)),
                ("reason", models.TextField(blank=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        help_text="The adjudicator.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="resolutions",
                        to="adjudication.item",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="item",
            name="reference",
            field=models.ForeignKey(
                help_text="The original, in paired mode.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="adjudication.stimulus",
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="stimulus",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="adjudication.stimulus"
            ),
        ),
        migrations.AddField(
            model_name="panel",
            name="study",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.PROTECT, related_name="panel", to="adjudication.study"
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="items", to="adjudication.study"
            ),
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("file_name", models.CharField(max_length=200)),
                ("sha256", models.CharField(max_length=64)),
                (
                    "human",
                    models.BooleanField(
                        help_text="As declared. Labels from a script or a model make no judgments."
                    ),
                ),
                (
                    "blank",
                    models.PositiveIntegerField(
                        default=0, help_text="A table's rows with no label; they are not kept."
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="imports",
                        to="adjudication.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "edition",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="adjudication.edition",
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="exports",
                        to="adjudication.study",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("reason", models.TextField(blank=True)),
                (
                    "facts",
                    adjudication.exact_json.ExactJSONField(
                        help_text="With no floats. Readers appear under their pseudonyms."
                    ),
                ),
                ("amendment", models.BooleanField(help_text="The study had been locked before.")),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="events",
                        to="adjudication.study",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="edition",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="editions", to="adjudication.study"
            ),
        ),
        migrations.CreateModel(
            name="Task",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token", models.CharField(max_length=32, unique=True)),
                (
                    "export",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="tasks",
                        to="adjudication.export",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="adjudication.item"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ImportedRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.PositiveIntegerField(help_text="A class index, if one was chosen.", null=True),
                ),
                ("unusable", models.BooleanField(default=False)),
                ("place", models.CharField(help_text="Where it is in the file.", max_length=60)),
                ("rater", models.CharField(max_length=200)),
                (
                    "mark",
                    models.CharField(
                        blank=True, help_text="The other tool's name for the annotation.", max_length=100
                    ),
                ),
                ("fate", models.CharField(help_text="An `outside.fates.Fate`.", max_length=20)),
                ("saw_sibling", models.BooleanField(default=False)),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="rows",
                        to="adjudication.import",
                    ),
                ),
                (
                    "task",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="adjudication.task"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Unblinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=128)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="unblindings",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Judgment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.PositiveIntegerField(help_text="A class index, if one was chosen.", null=True),
                ),
                ("unusable", models.BooleanField(default=False)),
                (
                    "round",
                    models.CharField(
                        choices=[
                            ("first", "First"),
                            ("extra", "Extra"),
                            ("adjudicator", "Adjudicator"),
                            ("surplus", "Surplus"),
                        ],
                        default="first",
                        max_length=12,
                    ),
                ),
                (
                    "attempt",
                    models.PositiveSmallIntegerField(
                        default=1, help_text="Above 1 only in repeated training."
                    ),
                ),
                ("comment", models.TextField(blank=True)),
                (
                    "blind",
                    models.BooleanField(
                        help_text="They had not seen the answers nor, in blind mode, another item of the source."
                    ),
                ),
                (
                    "elsewhere",
                    models.BooleanField(default=False, help_text="Collected in another tool, and imported."),
                ),
                (
                    "reused",
                    models.TextField(
                        blank=True,
                        help_text="If it was given in another study: where, by whom and when, as JSON.",
                    ),
                ),
                ("artifact_sha256", models.CharField(max_length=64)),
                ("stimulus_sha256", models.CharField(max_length=64)),
                ("reference_sha256", models.CharField(blank=True, max_length=64)),
                ("classes_sha256", models.CharField(max_length=64)),
                ("mode", models.CharField(max_length=10)),
                ("instructions_sha256", models.CharField(max_length=64)),
                ("time_taken", models.DurationField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "edition",
                    models.ForeignKey(
                        help_text="The one that they saw.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="adjudication.edition",
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="judgments",
                        to="adjudication.item",
                    ),
                ),
                (
                    "reader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="judgments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("item", "reader", "attempt"), name="one_judgment_by_each_reader"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Outsider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "origin",
                    models.CharField(
                        choices=[("panel", "Panel"), ("elsewhere", "Elsewhere"), ("team", "Team")],
                        max_length=20,
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        help_text="A participant id, or a rater's name in another tool.", max_length=200
                    ),
                ),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="outsider",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("origin", "name"), name="one_account_for_each_name")
                ],
            },
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "token",
                    models.CharField(
                        default=adjudication.models.study.random_token, max_length=32, unique=True
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        help_text="The item's source, copied for the constraint.", max_length=128
                    ),
                ),
                (
                    "repeat",
                    models.BooleanField(
                        default=False, help_text="The reader had seen another item of the source."
                    ),
                ),
                (
                    "attempt",
                    models.PositiveSmallIntegerField(
                        default=1, help_text="Above 1 only in repeated training."
                    ),
                ),
                ("adjudicating", models.BooleanField(default=False)),
                ("answered", models.BooleanField(default=False)),
                ("skipped", models.BooleanField(default=False)),
                ("comment", models.TextField(blank=True, help_text="Given with a skip.")),
                ("served", models.DateTimeField()),
                ("expires", models.DateTimeField()),
                (
                    "item",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="leases",
                        to="adjudication.item",
                    ),
                ),
                (
                    "reader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="leases",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "seat",
                    models.OneToOneField(
                        help_text="Only for a vote, given or awaited.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="adjudication.seat",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["source", "reader"], name="leases_of_a_source"),
                    models.Index(
                        condition=models.Q(("answered", False), ("skipped", False)),
                        fields=["reader"],
                        name="open_leases",
                    ),
                    models.Index(
                        condition=models.Q(("adjudicating", True)),
                        fields=["reader"],
                        name="adjudicators_leases",
                    ),
                ],
                "constraints": [
                    models.CheckConstraint(
                        condition=models.Q(
                            (
                                "seat__gte",
                                django.db.models.expressions.CombinedExpression(
                                    models.F("item"), "*", models.Value(6)
                                ),
                            ),
                            (
                                "seat__lt",
                                django.db.models.expressions.CombinedExpression(
                                    django.db.models.expressions.CombinedExpression(
                                        models.F("item"), "+", models.Value(1)
                                    ),
                                    "*",
                                    models.Value(6),
                                ),
                            ),
                        ),
                        name="a_seat_of_its_own_item",
                    ),
                    models.UniqueConstraint(
                        fields=("item", "reader", "attempt"), name="one_lease_for_each_reader"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("repeat", False)),
                        fields=("reader", "source"),
                        name="one_item_of_each_source",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("settled", False)),
                fields=["study", "purpose", "position"],
                name="unsettled_items",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("disputed", True)), fields=["study", "position"], name="disputed_items"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["source", "study", "purpose"], name="items_of_a_source"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("key", "study"), name="one_item_for_each_key"),
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="imports_in_order"),
        ),
        migrations.AddConstraint(
            model_name="import",
            constraint=models.UniqueConstraint(fields=("study", "sha256"), name="a_file_is_imported_once"),
        ),
        migrations.AddConstraint(
            model_name="export",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="exports_in_order"),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(fields=("study", "reader"), name="enrolled_once"),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="pseudonyms_differ"),
        ),
        migrations.AddConstraint(
            model_name="edition",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="editions_in_order"),
        ),
        migrations.AddConstraint(
            model_name="unblinding",
            constraint=models.UniqueConstraint(fields=("user", "source"), name="unblinded_once"),
        ),
    ]
