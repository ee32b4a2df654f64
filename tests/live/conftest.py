"""A real installation: the `weighin` command, its web server, its Celery worker, and a browser.

With DATABASE_URL and REDIS_URL set, each site gets a PostgreSQL database of its own.
"""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.site import Site


@pytest.fixture
def site(tmp_path):
    with Site(tmp_path) as site:
        yield site


@pytest.fixture
def browser():
    chromium = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not chromium:
        (pytest.fail if os.environ.get("WEIGHIN_REQUIRE_BROWSER") else pytest.skip)(
            "Chromium is not on the PATH"
        )
    with sync_playwright() as playwright:
        flags = [
            "--disable-background-networking",
            "--disable-quic",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)
