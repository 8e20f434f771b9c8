import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import adjudication.exact_json


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("adjudication", "0001_initial"),
        ("artifacts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Candidate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "parameters",
                    adjudication.exact_json.ExactJSONField(
                        help_text="One setting for each transform, in the order applied."
                    ),
                ),
                (
                    "checks",
                    adjudication.exact_json.ExactJSONField(
                        help_text="The referee's checks, each with a `name` and whether it `passed`."
                    ),
                ),
                ("feasible", models.BooleanField()),
                ("failing", models.BooleanField()),
                (
                    "fails_as_shown",
                    models.BooleanField(
                        help_text="A float32 witness for readers: whether the 8-bit picture that they get fails too.",
                        null=True,
                    ),
                ),
                ("distance", models.FloatField(null=True)),
                ("margin", models.FloatField(null=True)),
                ("prediction", models.IntegerField(null=True)),
                ("outputs", adjudication.exact_json.ExactJSONField()),
                ("rejected", models.BooleanField(help_text="By the system's rejection rule.")),
                ("suspicion", models.FloatField(null=True)),
                ("verdict", adjudication.exact_json.ExactJSONField(null=True)),
                ("proxy", models.FloatField(null=True)),
                ("flags", adjudication.exact_json.ExactJSONField()),
                ("selected", models.BooleanField()),
                ("inclusion", models.FloatField(null=True)),
                ("selection", adjudication.exact_json.ExactJSONField(null=True)),
                ("measurement", adjudication.exact_json.ExactJSONField(null=True)),
                (
                    "artifact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="artifacts.artifact"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("method", models.CharField(max_length=60)),
                ("outcome", models.CharField(max_length=20)),
                ("seconds", models.FloatField()),
                ("generated", models.PositiveBigIntegerField()),
                ("feasible", models.PositiveBigIntegerField()),
                ("failing", models.PositiveBigIntegerField()),
                ("suspects", models.PositiveBigIntegerField()),
                ("dismissed", models.PositiveBigIntegerField()),
                ("ruled", models.PositiveBigIntegerField()),
                ("valid", models.PositiveBigIntegerField()),
                ("valid_failing", models.PositiveBigIntegerField()),
                ("forward", models.PositiveBigIntegerField()),
                ("backward", models.PositiveBigIntegerField()),
                ("draws", models.PositiveBigIntegerField()),
                ("validation_forward", models.PositiveBigIntegerField()),
                ("validation_draws", models.PositiveBigIntegerField()),
                ("baseline", models.BooleanField()),
                ("details", adjudication.exact_json.ExactJSONField()),
                ("bound", models.FloatField(null=True)),
                ("solver_attested", models.BooleanField()),
                ("reason", models.TextField(blank=True)),
                ("objective", models.CharField(blank=True, max_length=20)),
                ("status", models.CharField(blank=True, max_length=40)),
                ("objective_value", models.FloatField(null=True)),
                ("objective_bound", models.FloatField(null=True)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Campaign",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("draft", "Draft"),
                            ("running", "Running"),
                            ("paused", "Paused"),
                            ("cancelled", "Cancelled"),
                            ("finished", "Finished"),
                        ],
                        default="draft",
                        max_length=20,
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "draft",
                    adjudication.exact_json.ExactJSONField(
                        default=dict, help_text="A campaign file as plain data, perhaps incomplete."
                    ),
                ),
                ("protocol_json", models.TextField(blank=True)),
                ("protocol_sha256", models.CharField(blank=True, db_index=True, max_length=64)),
                (
                    "particulars_json",
                    models.TextField(blank=True, help_text="The exact attacks, and any calibrated limit."),
                ),
                (
                    "preflight",
                    adjudication.exact_json.ExactJSONField(
                        default=list, help_text="What was observed before any attack."
                    ),
                ),
                (
                    "notices",
                    adjudication.exact_json.ExactJSONField(
                        default=list, help_text="Why a method in the protocol does not run."
                    ),
                ),
                ("provable", models.BooleanField(default=False, help_text="Whether the verifier runs.")),
                ("launched", models.DateTimeField(null=True)),
                ("ended", models.DateTimeField(null=True)),
                (
                    "archived",
                    models.DateTimeField(
                        help_text="While it is set, the log refuses every change.", null=True
                    ),
                ),
                ("bundle_sha256", models.CharField(max_length=64, null=True, unique=True)),
                (
                    "origin",
                    adjudication.exact_json.ExactJSONField(
                        help_text="What its bundle said that cannot be worked out here.", null=True
                    ),
                ),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="adjudication.study",
                    ),
                ),
                (
                    "trial_of",
                    models.ForeignKey(
                        help_text="A trial runs on the development cases of this other campaign.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="trials",
                        to="campaigns.campaign",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "index",
                    models.PositiveIntegerField(help_text="The example's position in the data, from 0."),
                ),
                ("label", models.IntegerField()),
                (
                    "source",
                    models.CharField(
                        db_index=True, help_text="The content hash of the untouched original.", max_length=64
                    ),
                ),
                (
                    "sampled",
                    models.BooleanField(
                        default=False,
                        help_text="Drawn at launch: readers get its original and a random candidate.",
                    ),
                ),
                (
                    "drawn",
                    models.BooleanField(
                        help_text="From the campaign's frame. Empty if there is none, or none yet.", null=True
                    ),
                ),
                (
                    "queue",
                    adjudication.exact_json.ExactJSONField(
                        default=list, help_text="If drawn, its witnesses' ids in the frozen reading order."
                    ),
                ),
                ("clean_outcome", models.CharField(blank=True, max_length=20)),
                ("clean_fails", models.BooleanField(default=False)),
                ("prediction", models.IntegerField(null=True)),
                ("outputs", adjudication.exact_json.ExactJSONField(default=list)),
                ("suspicion", models.FloatField(null=True)),
                (
                    "measurement",
                    adjudication.exact_json.ExactJSONField(
                        help_text="Random systems: the original on fresh draws.", null=True
                    ),
                ),
                (
                    "verdict",
                    adjudication.exact_json.ExactJSONField(
                        help_text="The rule's word on the original.", null=True
                    ),
                ),
                ("clean_forward", models.PositiveBigIntegerField(default=0)),
                ("clean_draws", models.PositiveBigIntegerField(default=0)),
                ("finished", models.BooleanField(default=False, help_text="No machine work on it is left.")),
                ("state", models.CharField(default="pending", max_length=20)),
                (
                    "frozen_state",
                    models.CharField(default="pending", help_text="Without amendments.", max_length=20),
                ),
                (
                    "basis",
                    models.TextField(blank=True, help_text="What settled it, or the reason for an error."),
                ),
                (
                    "distance_floor",
                    models.FloatField(help_text="Proved: no witness is closer than this.", null=True),
                ),
                ("failing_unjudged", models.PositiveIntegerField(default=0)),
                ("solver_attested", models.BooleanField(default=False)),
                ("awaits", models.CharField(default="nothing", max_length=20)),
                (
                    "outcome",
                    models.CharField(
                        blank=True, help_text="The original's, scored as a candidate is.", max_length=30
                    ),
                ),
                ("read_as", models.CharField(blank=True, max_length=10)),
                (
                    "readers_label",
                    models.IntegerField(help_text="The class that readers gave the original.", null=True),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="cases",
                        to="campaigns.campaign",
                    ),
                ),
            ],
            options={
                "ordering": ["index"],
            },
        ),
        migrations.CreateModel(
            name="LogEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("at", models.DateTimeField()),
                (
                    "actor",
                    models.CharField(
                        blank=True, help_text="A username; empty for the product itself.", max_length=150
                    ),
                ),
                (
                    "subject",
                    models.CharField(blank=True, help_text="The user whom it was done to.", max_length=150),
                ),
                ("salt", models.CharField(blank=True, max_length=32)),
                (
                    "seal",
                    models.CharField(
                        blank=True,
                        help_text="The salted hash of both names, which the entry's hash covers.",
                        max_length=64,
                    ),
                ),
                ("event", models.CharField(max_length=40)),
                ("facts", adjudication.exact_json.ExactJSONField()),
                ("previous", models.CharField(blank=True, max_length=64)),
                ("sha256", models.CharField(max_length=64)),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="log",
                        to="campaigns.campaign",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Presence",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                ("machine", models.CharField(max_length=300)),
                ("pid", models.PositiveIntegerField()),
                (
                    "lane",
                    models.CharField(
                        choices=[("all", "All"), ("short", "Short"), ("sweeper", "Sweeper")], max_length=20
                    ),
                ),
                (
                    "only_campaign",
                    models.PositiveBigIntegerField(
                        help_text="`counterproof run` serves just one.", null=True
                    ),
                ),
                (
                    "memory",
                    models.PositiveBigIntegerField(
                        help_text="Resident bytes, with those of its child processes."
                    ),
                ),
                ("started", models.DateTimeField()),
                ("seen", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="ThreatSpec",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64, unique=True)),
                ("family", models.CharField(max_length=40)),
                ("parameters", adjudication.exact_json.ExactJSONField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Amendment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "document_json",
                    models.TextField(help_text="What was asked, on which cases. Text, like the protocol."),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("summary", models.TextField()),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="amendments",
                        to="campaigns.campaign",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="Assessment",
            fields=[
                (
                    "candidate",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="assessment",
                        serialize=False,
                        to="campaigns.candidate",
                    ),
                ),
                ("validity", models.CharField(max_length=20)),
                ("source", models.CharField(blank=True, max_length=20)),
                (
                    "label",
                    models.IntegerField(
                        help_text="The class that an invalid candidate now belongs to.", null=True
                    ),
                ),
                (
                    "outcome",
                    models.CharField(
                        blank=True, help_text="Empty if the system never ran on it.", max_length=30
                    ),
                ),
                (
                    "inclusion",
                    models.FloatField(
                        help_text="If it is in the readers' random sample, its overall chance of being there.",
                        null=True,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="candidate",
            name="attempt",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="candidates", to="campaigns.attempt"
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="amendment",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="attempts",
                to="campaigns.amendment",
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="certificate",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="artifacts.artifact",
            ),
        ),
        migrations.CreateModel(
            name="StrengthTotals",
            fields=[
                (
                    "campaign",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "last_attempt",
                    models.PositiveBigIntegerField(default=0, help_text="The id of the last one added."),
                ),
                ("totals", adjudication.exact_json.ExactJSONField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="CaseFunnel",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="funnel",
                        serialize=False,
                        to="campaigns.case",
                    ),
                ),
                ("generated", models.PositiveBigIntegerField()),
                ("feasible", models.PositiveBigIntegerField()),
                ("judged", models.PositiveBigIntegerField()),
                (
                    "assumed",
                    models.PositiveBigIntegerField(help_text="Taken to keep their label, with no judge."),
                ),
                (
                    "label_preserving",
                    models.PositiveBigIntegerField(help_text="Whether judged or assumed to be."),
                ),
                ("failing", models.PositiveBigIntegerField(help_text="Of the label-preserving.")),
                (
                    "feasible_failing",
                    models.PositiveBigIntegerField(help_text="Whatever became of their label."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SweptCase",
            fields=[
                (
                    "case",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="swept",
                        serialize=False,
                        to="campaigns.case",
                    ),
                ),
                ("proved", models.FloatField(null=True)),
                ("checkable", models.FloatField(null=True)),
                ("broken", models.FloatField(null=True)),
                ("contested", models.FloatField(null=True)),
            ],
        ),
        migrations.AddField(
            model_name="case",
            name="chosen",
            field=models.ForeignKey(
                help_text="Random systems: the last one measured.",
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="campaigns.candidate",
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="witness",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="campaigns.candidate",
            ),
        ),
        migrations.AddField(
            model_name="candidate",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="candidates", to="campaigns.case"
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="attempts", to="campaigns.case"
            ),
        ),
        migrations.CreateModel(
            name="CaseNote",
            fields=[
                (
                    "entry",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="campaigns.logentry",
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("flag", "Flag"),
                            ("clear-flag", "Clear"),
                            ("comment", "Comment"),
                            ("reviewed", "Reviewed"),
                            ("agreed", "Agreed"),
                            ("disagreed", "Disagreed"),
                            ("failed", "Failed"),
                        ],
                        db_index=True,
                        max_length=20,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="DataFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("labels_name", models.CharField(blank=True, max_length=255)),
                (
                    "class_names",
                    adjudication.exact_json.ExactJSONField(
                        default=list, help_text="What the labels index, if the files gave names."
                    ),
                ),
                (
                    "is_numbered",
                    models.BooleanField(default=False, help_text="Whether they gave those their order too."),
                ),
                (
                    "recipe",
                    adjudication.exact_json.ExactJSONField(
                        default=dict, help_text="What the reader was told: a `library.Recipe`."
                    ),
                ),
                (
                    "reading",
                    adjudication.exact_json.ExactJSONField(
                        default=dict, help_text="The keys of [data] that read the files alike again."
                    ),
                ),
                (
                    "notes",
                    adjudication.exact_json.ExactJSONField(
                        default=list, help_text="What the reader understood, converted or ignored."
                    ),
                ),
                ("count", models.PositiveIntegerField()),
                ("shape", adjudication.exact_json.ExactJSONField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "index_array",
                    models.ForeignKey(
                        help_text="NPY, [N]. If the arrays hold only the examples that came in a bundle, their indexes.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="artifacts.artifact",
                    ),
                ),
                (
                    "inputs",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="artifacts.artifact"
                    ),
                ),
                (
                    "label_array",
                    models.ForeignKey(
                        help_text="NPY, [N].",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="artifacts.artifact",
                    ),
                ),
                (
                    "labels",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="artifacts.artifact",
                    ),
                ),
                (
                    "pixel_array",
                    models.ForeignKey(
                        help_text="NPY, [N, C, H, W]; for texts, JSON.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="artifacts.artifact",
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="campaign",
            name="data_file",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="campaigns",
                to="campaigns.datafile",
            ),
        ),
        migrations.CreateModel(
            name="Frame",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cases", models.PositiveIntegerField(help_text="N: all of the campaign's.")),
                (
                    "standing",
                    models.PositiveIntegerField(help_text="C: right when clean, and not already broken."),
                ),
                (
                    "unscored",
                    models.PositiveIntegerField(
                        help_text="With no clean run, and so not among the standing."
                    ),
                ),
                (
                    "contested",
                    models.PositiveIntegerField(help_text="M: those of the standing that were contested."),
                ),
                (
                    "drawn",
                    models.PositiveIntegerField(help_text="m: those of the contested that readers get."),
                ),
                (
                    "document_json",
                    models.TextField(
                        help_text="The format, the seed, the cases by index, and each drawn one's artifacts in reading order."
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "campaign",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="frame",
                        to="campaigns.campaign",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ImportedLabel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "answer",
                    models.PositiveIntegerField(help_text="A class index; empty for no class.", null=True),
                ),
                (
                    "unusable",
                    models.BooleanField(help_text="With no class, this tells 'unusable' from 'cannot tell'."),
                ),
                (
                    "amendment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="labels",
                        to="campaigns.amendment",
                    ),
                ),
                (
                    "artifact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="artifacts.artifact"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="imported_labels",
                        to="campaigns.case",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="InvitedRole",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("evaluator", "Evaluator"),
                            ("reader", "Reader"),
                            ("adjudicator", "Adjudicator"),
                            ("auditor", "Auditor"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invited_roles",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "invitation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.invitation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("leased", "Leased"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                (
                    "token",
                    models.PositiveIntegerField(
                        default=0, help_text="Rises with each claim; only its holder may store."
                    ),
                ),
                (
                    "losses",
                    models.PositiveIntegerField(
                        default=0, help_text="How many of its tries lost their worker."
                    ),
                ),
                ("worker", models.CharField(blank=True, max_length=300)),
                ("leased", models.DateTimeField(null=True)),
                ("expires", models.DateTimeField(null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("screen", "Screen"),
                            ("settle", "Settle"),
                            ("solve again", "Solve Again"),
                            ("recheck", "Recheck"),
                            ("attack", "Attack"),
                            ("judge", "Judge"),
                            ("regenerate", "Regenerate"),
                            ("sweep", "Sweep"),
                            ("diagnose", "Diagnose"),
                            ("review", "Review"),
                        ],
                        max_length=20,
                    ),
                ),
                ("indexes", adjudication.exact_json.ExactJSONField(help_text="The cases to work on.")),
                ("size", models.PositiveIntegerField(help_text="How many there are.")),
                ("arguments", adjudication.exact_json.ExactJSONField(default=dict)),
                ("seconds", models.FloatField(null=True)),
                (
                    "entry",
                    models.PositiveIntegerField(
                        help_text="The log entry that stored what it found.", null=True
                    ),
                ),
                ("error", models.TextField(blank=True)),
                (
                    "amendment",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="campaigns.amendment",
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="campaigns.campaign",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Diagnosis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "document_json",
                    models.TextField(help_text="Text, like the protocol, because the log holds its hash."),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="diagnoses",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="diagnosis",
                        to="campaigns.job",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddField(
            model_name="case",
            name="clean_job",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="campaigns.job"
            ),
        ),
        migrations.AddField(
            model_name="attempt",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="attempts", to="campaigns.job"
            ),
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("evaluator", "Evaluator"),
                            ("reader", "Reader"),
                            ("adjudicator", "Adjudicator"),
                            ("auditor", "Auditor"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ModelFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(help_text="The file's name when it was uploaded.", max_length=255)),
                ("input_shape", adjudication.exact_json.ExactJSONField()),
                ("class_count", models.PositiveIntegerField()),
                (
                    "class_names",
                    adjudication.exact_json.ExactJSONField(
                        default=list, help_text="Those that the model itself carries."
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "artifact",
                    models.ForeignKey(
                        help_text="With all weights inside.",
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="artifacts.artifact",
                    ),
                ),
                (
                    "uploaded_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="campaign",
            name="model_file",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="campaigns",
                to="campaigns.modelfile",
            ),
        ),
        migrations.CreateModel(
            name="Replay",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "last_judgment",
                    models.BigIntegerField(
                        help_text="The old study's judgments up to this id may be reused. Empty if none may.",
                        null=True,
                    ),
                ),
                (
                    "amendment",
                    models.OneToOneField(
                        help_text="Empty while it is only planned.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="campaigns.amendment",
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="replays",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "old",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="campaigns.campaign"
                    ),
                ),
                (
                    "planned_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="SampledCase",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="review_samples",
                        to="campaigns.case",
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sampled",
                        to="campaigns.logentry",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Sweep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                (
                    "document_json",
                    models.TextField(help_text="Text, like the protocol, because the log holds its hash."),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="sweeps",
                        to="campaigns.campaign",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
            },
        ),
        migrations.CreateModel(
            name="SweepResult",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document_json", models.TextField(help_text="The log holds its hash.")),
                ("cases", models.PositiveIntegerField()),
                (
                    "errors",
                    models.PositiveIntegerField(help_text="The cases on which some of the work failed."),
                ),
                ("forward", models.PositiveBigIntegerField()),
                ("backward", models.PositiveBigIntegerField()),
                ("draws", models.PositiveBigIntegerField()),
                (
                    "sweep",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="results",
                        to="campaigns.sweep",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="System",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64, unique=True)),
                (
                    "parameters",
                    adjudication.exact_json.ExactJSONField(
                        help_text="The stages, the rejection rule and the aggregation."
                    ),
                ),
                (
                    "model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="artifacts.artifact"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="campaign",
            name="system",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="campaigns",
                to="campaigns.system",
            ),
        ),
        migrations.AddField(
            model_name="campaign",
            name="threat",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="campaigns",
                to="campaigns.threatspec",
            ),
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.PositiveBigIntegerField(
                        help_text="The campaign's, as in the addresses of its pages."
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("protocol_sha256", models.CharField(max_length=64)),
                ("log_head", models.CharField(max_length=64)),
                ("cases", models.PositiveIntegerField()),
                ("judgments", models.PositiveIntegerField()),
                ("deleted", models.DateTimeField(auto_now_add=True)),
                (
                    "deleted_by",
                    models.ForeignKey(
                        help_text="Empty for a command.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("leased", "Leased"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                (
                    "token",
                    models.PositiveIntegerField(
                        default=0, help_text="Rises with each claim; only its holder may store."
                    ),
                ),
                (
                    "losses",
                    models.PositiveIntegerField(
                        default=0, help_text="How many of its tries lost their worker."
                    ),
                ),
                ("worker", models.CharField(blank=True, max_length=300)),
                ("leased", models.DateTimeField(null=True)),
                ("expires", models.DateTimeField(null=True)),
                (
                    "form",
                    adjudication.exact_json.ExactJSONField(
                        help_text="Everything that was typed, as pairs of a name and a value."
                    ),
                ),
                (
                    "delivery",
                    adjudication.exact_json.ExactJSONField(
                        help_text="The files, and how to read them: an `intake.Delivery`."
                    ),
                ),
                (
                    "place",
                    models.CharField(
                        blank=True, help_text="The key whose file is being read.", max_length=40
                    ),
                ),
                (
                    "receipt",
                    adjudication.exact_json.ExactJSONField(
                        help_text="What came of them: an `intake.Receipt`.", null=True
                    ),
                ),
                (
                    "is_collected",
                    models.BooleanField(default=False, help_text="Whether the form has been taken up again."),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "draft",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Use",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("held_out", models.BooleanField(help_text="Otherwise they served as development cases.")),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "amendment",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="campaigns.amendment",
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uses",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "tombstone",
                    models.ForeignKey(
                        help_text="A use outlasts its campaign.",
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="uses",
                        to="campaigns.tombstone",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="UsedExample",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=64)),
                (
                    "use",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="examples",
                        to="campaigns.use",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "place",
                    models.CharField(
                        help_text="The key that names it, such as system.reject.model.", max_length=200
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                (
                    "artifact",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="artifacts.artifact"
                    ),
                ),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="attachments",
                        to="campaigns.campaign",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("campaign", "place"), name="one_file_for_each_key")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="amendment",
            constraint=models.UniqueConstraint(fields=("campaign", "number"), name="amendments_in_order"),
        ),
        migrations.AddField(
            model_name="casenote",
            name="case",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="campaigns.case"
            ),
        ),
        migrations.AddIndex(
            model_name="logentry",
            index=models.Index(fields=["campaign", "event", "number"], name="log_by_event"),
        ),
        migrations.AddConstraint(
            model_name="logentry",
            constraint=models.UniqueConstraint(fields=("campaign", "number"), name="log_does_not_fork"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "campaign", "id"], name="jobs_in_order"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "kind", "id"], name="jobs_of_a_kind"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["campaign", "status"], name="jobs_of_a_campaign"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(fields=["campaign", "state", "index"], name="cases_by_state"),
        ),
        migrations.AddIndex(
            model_name="case",
            index=models.Index(
                fields=[
                    "campaign",
                    "clean_outcome",
                    "state",
                    "solver_attested",
                    "label",
                    "frozen_state",
                    "awaits",
                    "distance_floor",
                    "witness",
                    "finished",
                    "clean_fails",
                    "clean_forward",
                    "clean_draws",
                ],
                name="cases_for_counting",
            ),
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(fields=("campaign", "index"), name="one_row_for_each_case"),
        ),
        migrations.AddConstraint(
            model_name="attempt",
            constraint=models.UniqueConstraint(fields=("job", "case", "method"), name="work_is_stored_once"),
        ),
        migrations.AddConstraint(
            model_name="membership",
            constraint=models.UniqueConstraint(fields=("campaign", "user", "role"), name="each_role_once"),
        ),
        migrations.AddConstraint(
            model_name="sampledcase",
            constraint=models.UniqueConstraint(fields=("entry", "case"), name="sampled_once"),
        ),
        migrations.AddConstraint(
            model_name="sweep",
            constraint=models.UniqueConstraint(fields=("campaign", "number"), name="sweeps_in_order"),
        ),
        migrations.AddConstraint(
            model_name="campaign",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("protocol_sha256", ""), ("status", "draft")),
                    models.Q(
                        models.Q(("status", "draft"), _negated=True),
                        models.Q(("protocol_sha256", ""), _negated=True),
                    ),
                    _connector="OR",
                ),
                name="frozen_unless_draft",
            ),
        ),
        migrations.AddConstraint(
            model_name="usedexample",
            constraint=models.UniqueConstraint(fields=("source", "use"), name="once_in_each_use"),
        ),
    ]
