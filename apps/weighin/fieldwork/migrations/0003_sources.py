import json
from typing import Any

from django.db import migrations


def name_the_sources(apps: Any, _: Any) -> None:
    """A study had one platform, so everybody came from their version's."""
    for version in apps.get_model("studies", "Version").objects.iterator():
        version.participants.update(source=json.loads(version.content)["platform"]["name"])


class Migration(migrations.Migration):
    dependencies = [("fieldwork", "0002_recruiting")]
    operations = [migrations.RunPython(name_the_sources)]
