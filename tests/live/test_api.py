"""A token is made in the browser, and the manual's scripts run with it."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.support.site import assert_accessible
from tests.test_docs import example


def test_the_manuals_scripts_run_with_a_token_from_the_account_page(site, browser):
    site.serve()
    page = browser.new_page(viewport={"width": 375, "height": 800})
    complaints = []
    page.on("console", lambda one: one.type == "error" and complaints.append(one.text))
    site.sign_in(page)
    page.get_by_role("link", name="Account").click()
    page.get_by_label("Name of a new token").fill("W" * 60)
    page.get_by_role("button", name="Make a token").click()
    key = page.get_by_label("Your new token").input_value()
    assert_accessible(page)
    page.get_by_role("link", name="the API").click()
    page.wait_for_url("**/api/docs/")
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert_accessible(page)
    assert complaints == []

    def run(*command):
        environment = os.environ | {"WEIGHIN_URL": site.url, "WEIGHIN_TOKEN": key}
        return subprocess.check_output(command, env=environment, text=True, timeout=300)

    printed = run(sys.executable, "-c", example("api.md", "python"))
    assert re.match(r"[1-9]\d completed: \{'accuracy': ", printed)
    probe = ["Rscript", "-e", "library(httr2); library(jsonlite)"]
    if not shutil.which("Rscript") or subprocess.call(probe):
        pytest.skip("Python's example ran. R's needs Rscript, httr2 and jsonlite")
    (script := site.folder / "example.R").write_text(example("api.md", "r"))
    assert re.fullmatch(r"([1-9]\d) included, \1 with choices\n", run("Rscript", script))
