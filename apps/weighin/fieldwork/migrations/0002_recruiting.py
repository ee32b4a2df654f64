import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fieldwork", "0001_initial"),
        ("studies", "0002_team_and_log"),
    ]

    operations = [
        migrations.CreateModel(
            name="Connection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=60)),
                ("sealed_token", models.TextField()),
                ("remote_studies", models.JSONField()),
                ("tried_at", models.DateTimeField(null=True)),
                ("fetched_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="SpentProof",
            fields=[
                ("nonce", models.CharField(max_length=64, primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.CharField(max_length=60)),
                ("external_id", models.CharField(max_length=200)),
                ("submission_id", models.CharField(blank=True, max_length=200)),
                ("remote_study", models.CharField(blank=True, max_length=200)),
                ("status", models.CharField(blank=True, max_length=20)),
                ("code", models.CharField(blank=True, max_length=200)),
                ("entered", models.CharField(blank=True, max_length=20)),
                ("seconds", models.FloatField(null=True)),
                ("revoked", models.BooleanField(default=False)),
                ("attributes", models.JSONField(default=dict)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="participant",
            name="one_per_submission",
        ),
        migrations.AddField(
            model_name="participant",
            name="overruled",
            field=models.CharField(
                blank=True,
                choices=[("include", "Include"), ("exclude", "Exclude")],
                default="",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="participant",
            name="quotas",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.AddField(
            model_name="participant",
            name="source",
            field=models.CharField(default="none", max_length=60),
        ),
        migrations.AddField(
            model_name="participant",
            name="tallied",
            field=models.BooleanField(default=False),
        ),
        migrations.AlterField(
            model_name="flag",
            name="participant",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="flags",
                to="fieldwork.participant",
            ),
        ),
        migrations.AlterField(
            model_name="participant",
            name="outcome",
            field=models.CharField(
                choices=[
                    ("complete", "Complete"),
                    ("in_progress", "In progress"),
                    ("abandoned", "Abandoned"),
                    ("no_consent", "No consent"),
                    ("screened_out", "Screened out"),
                    ("over_quota", "Over quota"),
                    ("barred", "Took an earlier study"),
                    ("failed_check", "Failed check"),
                    ("full", "Study was full"),
                    ("withdrawn", "Withdrawn"),
                ],
                default="in_progress",
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="flag",
            index=models.Index(fields=["participant", "name"], name="flag_by_name"),
        ),
        migrations.AddIndex(
            model_name="participant",
            index=models.Index(
                condition=models.Q(("tallied", False)), fields=["study"], name="untallied"
            ),
        ),
        migrations.AddConstraint(
            model_name="participant",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("is_test", False), models.Q(("external_id", ""), _negated=True)
                ),
                fields=("study", "source", "external_id", "submission_id"),
                name="one_per_submission",
            ),
        ),
        migrations.AddField(
            model_name="connection",
            name="study",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="connections",
                to="studies.study",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="participant",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submission",
                to="fieldwork.participant",
            ),
        ),
        migrations.AddField(
            model_name="submission",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="submissions",
                to="studies.study",
            ),
        ),
        migrations.AddConstraint(
            model_name="connection",
            constraint=models.UniqueConstraint(fields=("study", "source"), name="one_per_source"),
        ),
        migrations.AddIndex(
            model_name="submission",
            index=models.Index(fields=["study", "external_id"], name="submission_by_id"),
        ),
    ]
