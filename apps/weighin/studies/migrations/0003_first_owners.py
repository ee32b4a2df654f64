from typing import Any

from django.db import migrations

OWNER = 3


def keep_access(apps: Any, _: Any) -> None:
    """Every account could run every study, and still can those that exist."""
    users = apps.get_model("auth", "User").objects.all()
    for study in apps.get_model("studies", "Study").objects.filter(rehearsal_of=None):
        for user in users:
            study.members.create(user=user, role=OWNER)


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_team_and_log")]
    operations = [migrations.RunPython(keep_access)]
