from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("fieldwork", "0003_sources"),
    ]

    operations = [
        migrations.CreateModel(
            name="Erasure",
            fields=[
                ("token", models.CharField(max_length=40, primary_key=True, serialize=False)),
            ],
        ),
    ]
