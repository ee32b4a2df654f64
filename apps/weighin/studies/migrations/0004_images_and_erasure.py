from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("studies", "0003_first_owners"),
    ]

    operations = [
        migrations.AddField(
            model_name="study",
            name="erased_ids",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="versionfile",
            name="fingerprint",
            field=models.CharField(blank=True, db_index=True, default="", max_length=64),
        ),
    ]
