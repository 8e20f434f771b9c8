import django.db.models.deletion
from django.db import migrations, models

import adjudication.exact_json


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("campaigns", "0001_initial"),
    ]

    operations = [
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
                        to="audit.logentry",
                    ),
                ),
            ],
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
                        to="audit.logentry",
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
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="notes", to="campaigns.case"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.AddIndex(
            model_name="logentry",
            index=models.Index(fields=["campaign", "event", "number"], name="log_by_event"),
        ),
        migrations.AddConstraint(
            model_name="logentry",
            constraint=models.UniqueConstraint(fields=("campaign", "number"), name="log_does_not_fork"),
        ),
        migrations.AddConstraint(
            model_name="sampledcase",
            constraint=models.UniqueConstraint(fields=("entry", "case"), name="sampled_once"),
        ),
    ]
