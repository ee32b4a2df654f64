import os
import subprocess
import sys

import pytest
import yaml

from tests.support.site import ROOT, wait_for
from tests.support.visitor import RemoteVisitor


def test_commands_explain_bad_input(site):
    site.run("study", "new", "job-matching", "mine")
    assert "already exists" in site.run("study", "new", "job-matching", "mine", fails=True)
    assert "is valid" in site.run("study", "check", "mine/study.yaml")
    assert "Loaded mine (draft)" in site.run("study", "load", "mine/study.yaml")
    assert "Did you mean “mine”?" in site.run("study", "open", "mien", fails=True)
    assert "cannot name a study" in site.run("study", "load", "mine", "--slug", "a/b", fails=True)
    assert "nowhere.csv: No such file" in site.run(
        "analyze", "choices", "nowhere.csv", "--out", "out", fails=True
    )
    assert "whole number" in site.run("simulate", "mine", "--participants", "-3", fails=True)
    assert "Choose a folder" in site.run("export", "mine", "--out", "mine/study.yaml", fails=True)


def test_secrets_are_generated_and_private(site):
    site.serve()
    for name in ("secret-key", "first-password"):
        path = site.folder / "data" / name
        assert len(path.read_text()) >= 16
        assert path.stat().st_mode & 0o077 == 0
    assert not any(
        path.stat().st_mode & 0o077 for path in site.folder.glob("data/weighin.sqlite3*")
    )
    assert (site.folder / "data/first-password").read_text() in site.log()


@pytest.mark.skipif(not os.environ.get("REDIS_URL"), reason="REDIS_URL is unset")
def test_the_compose_files_commands_run_natively(site):
    services = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
    web, worker = (services[name]["command"][1:] for name in ("web", "worker"))
    site.start(*worker)
    wait_for(lambda: "Waiting for jobs" in site.log())
    site.serve(*(word.replace("0.0.0.0", "127.0.0.1") for word in web))
    site.run("study", "load", "job-matching")
    site.run("simulate", "job-matching", "--participants", "40")
    wait_for(lambda: site.job_states() == ["done"])


@pytest.mark.skipif(
    not os.environ.get("WEIGHIN_TEST_PACKAGING"), reason="WEIGHIN_TEST_PACKAGING is unset"
)
def test_the_wheel_runs_the_demo_outside_the_checkout(site):
    subprocess.run([sys.executable, "-m", "build", "--outdir", site.folder, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", site.folder / "venv"], check=True)
    (wheel,) = site.folder.glob("*.whl")
    subprocess.run(
        [site.folder / "venv/bin/pip", "install", "--quiet", "-c", ROOT / "constraints.txt", wheel],
        check=True,
    )
    site.program = [site.folder / "venv/bin/weighin"]
    site.serve("demo")
    assert "JOBMATCH" in RemoteVisitor(f"{site.url}/s/job-matching/").advance().text
    wait_for(lambda: set(site.job_states()) == {"done"})
