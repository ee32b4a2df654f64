import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("studies", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Participant",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("token", models.CharField(max_length=40, unique=True)),
                ("external_id", models.CharField(blank=True, max_length=200)),
                ("submission_id", models.CharField(blank=True, max_length=200)),
                ("parameters", models.JSONField(default=dict)),
                ("is_test", models.BooleanField(default=False)),
                ("seed", models.BigIntegerField()),
                ("condition", models.TextField(blank=True)),
                ("block", models.PositiveIntegerField(default=0)),
                ("captcha_score", models.FloatField(null=True)),
                ("position", models.PositiveIntegerField(default=0)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("complete", "Complete"),
                            ("in_progress", "In progress"),
                            ("abandoned", "Abandoned"),
                            ("no_consent", "No consent"),
                            ("screened_out", "Screened out"),
                            ("failed_check", "Failed check"),
                            ("full", "Study was full"),
                            ("withdrawn", "Withdrawn"),
                        ],
                        default="in_progress",
                        max_length=20,
                    ),
                ),
                ("started_at", models.DateTimeField()),
                ("last_seen_at", models.DateTimeField()),
                (
                    "study",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="participants",
                        to="studies.study",
                    ),
                ),
                (
                    "version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="participants",
                        to="studies.version",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40)),
                ("detail", models.CharField(blank=True, max_length=200)),
                (
                    "participant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="fieldwork.participant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Answer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("step", models.CharField(max_length=60)),
                ("page", models.PositiveIntegerField()),
                ("shown", models.JSONField()),
                ("given", models.JSONField()),
                ("seconds", models.FloatField(null=True)),
                ("answered_at", models.DateTimeField()),
                (
                    "participant",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="answers",
                        to="fieldwork.participant",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(fields=["study", "external_id"], name="participant_by_id"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(fields=("study", "number"), name="one_per_number"),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("is_test", False), models.Q(("external_id", ""), _negated=True)
                ),
                fields=("study", "external_id", "submission_id"),
                name="one_per_submission",
            ),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                fields=("participant", "position"), name="one_per_page"
            ),
        ),
    ]
