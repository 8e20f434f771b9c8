import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import adjudication.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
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
                    "source",
                    models.CharField(help_text="The content hash of the original example.", max_length=128),
                ),
                ("artifact_sha256", models.CharField(max_length=64)),
                ("position", models.BigIntegerField(default=adjudication.models.random_position)),
                (
                    "seats",
                    models.PositiveSmallIntegerField(
                        help_text="Reads wanted so far; a disagreement adds one."
                    ),
                ),
                (
                    "settled",
                    models.BooleanField(
                        default=False, help_text="Has a resolution; kept here to be indexed."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Stimulus",
            fields=[
                ("sha256", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("png", models.BinaryField()),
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
                    models.CharField(default=adjudication.models.random_token, max_length=32, unique=True),
                ),
                ("title", models.CharField(default=adjudication.models.neutral_title, max_length=32)),
                ("classes", models.JSONField()),
                ("instructions", models.TextField()),
                ("reads", models.PositiveSmallIntegerField(help_text="First reads for each item.")),
                ("created", models.DateTimeField(auto_now_add=True)),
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
                    models.PositiveIntegerField(help_text="A class index; empty for uncertain.", null=True),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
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
            name="stimulus",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to="adjudication.stimulus"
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
            name="Enrolment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "reader",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="enrolments",
                        to="adjudication.study",
                    ),
                ),
            ],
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
                    models.PositiveIntegerField(
                        help_text="A class index; empty for 'cannot tell'.", null=True
                    ),
                ),
                ("blind", models.BooleanField()),
                ("artifact_sha256", models.CharField(max_length=64)),
                ("stimulus_sha256", models.CharField(max_length=64)),
                ("study_version", models.CharField(max_length=64)),
                ("time_taken", models.DurationField()),
                ("created", models.DateTimeField(auto_now_add=True)),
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
                    models.UniqueConstraint(fields=("item", "reader"), name="one_judgment_by_each_reader")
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
                    models.CharField(default=adjudication.models.random_token, max_length=32, unique=True),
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
                    "seat",
                    models.PositiveSmallIntegerField(
                        help_text="Empty once the seat has been given up.", null=True
                    ),
                ),
                ("answered", models.BooleanField(default=False)),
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
            ],
            options={
                "indexes": [
                    models.Index(fields=["source", "reader"], name="leases_of_a_source"),
                    models.Index(
                        condition=models.Q(("answered", False)), fields=["reader"], name="unanswered_leases"
                    ),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("item", "seat"), name="one_reader_in_each_seat"),
                    models.CheckConstraint(condition=models.Q(("seat__lt", 3)), name="seats_are_limited"),
                    models.UniqueConstraint(fields=("item", "reader"), name="one_seat_for_each_reader"),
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
                condition=models.Q(("settled", False)), fields=["study", "position"], name="unsettled_items"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["study", "source"], name="items_of_a_source"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("study", "key"), name="one_item_for_each_key"),
        ),
        migrations.AddConstraint(
            model_name="enrolment",
            constraint=models.UniqueConstraint(fields=("study", "reader"), name="enrolled_once"),
        ),
        migrations.AddConstraint(
            model_name="unblinding",
            constraint=models.UniqueConstraint(fields=("user", "source"), name="unblinded_once"),
        ),
    ]
