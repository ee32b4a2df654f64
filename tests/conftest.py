import os
from pathlib import Path
from random import Random

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("tests.support")

from tests.support.prolific import FakeProlific  # noqa: E402 - to have its assertions explained

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seeded_participants(monkeypatch):
    """So that a failure comes back on the next run. Live sites draw their own seeds."""
    monkeypatch.setattr("secrets.randbits", Random(0).getrandbits)


@pytest.fixture(scope="session")
def reference():
    folder = os.environ.get("WEIGHIN_REFERENCE_DATA")
    if not folder:
        pytest.skip("WEIGHIN_REFERENCE_DATA is unset")
    return Path(folder)


@pytest.fixture
def prolific(settings, monkeypatch):
    monkeypatch.setattr("weighin.platforms.prolific.WAITS", (0, 0, 0))
    with FakeProlific() as server:
        settings.PROLIFIC_ORIGIN = server.url
        yield server
        server.shutdown()


@pytest.fixture
def researcher(client, django_user_model):
    client.force_login(
        django_user_model.objects.create_superuser("researcher"),
        "django.contrib.auth.backends.ModelBackend",
    )
    return client
