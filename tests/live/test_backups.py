"""A backup is one moment of a live site, and restoring it changes everything or nothing."""

import json
import shutil
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from zipfile import ZipFile

import pytest

from tests.live.test_faults import Crowd, query
from tests.support.site import ROOT, Site, wait_for
from tests.support.studies import LOANS, study_text
from tests.support.visitor import RemoteVisitor

ENTRY = "/s/demo/?PROLIFIC_PID=midway&SESSION_ID=s-midway"
SETUP = """
from weighin.fieldwork.connections import _cipher
from weighin.studies.models import Study
study = Study.objects.get()
person = study.participants.get()
for state in ("due", "listed", "paid"):
    person.bonuses.create(reason=f"was {state}", cents=50, state=state)
study.connections.create(
    source="prolific", sealed_token=_cipher().encrypt(b"api-token").decode(), remote_studies=[]
)
Study.objects.create(slug="deleted").delete()
"""


@contextmanager
def embedded(folder):
    with Site(folder) as site:
        site.environment.pop("DATABASE_URL", None)
        yield site


def export(site):
    site.run("export", "demo", "--out", "export", "--all", "--with-ids")
    return {path.name: path.read_bytes() for path in (site.folder / "export").glob("*.csv")}


def saved_tables(backup):
    with ZipFile(backup) as archive:
        return json.loads(archive.read("weighin-backup.json"))["tables"]


def rewritten(backup, path, name, change):
    with ZipFile(backup) as old, ZipFile(path, "w") as new:
        for member in old.namelist():
            new.writestr(member, change(old.read(member)) if name in member else old.read(member))
    return path


@contextmanager
def answering(site):
    crowd = Crowd([site.url])
    with ThreadPoolExecutor(3) as pool:
        seats = [pool.submit(crowd.keep_coming, seat) for seat in range(3)]
        try:
            crowd.gets_on()
            yield crowd
        finally:
            crowd.stop.set()
        for seat in seats:
            seat.result()
    assert set(crowd.seen) == {"answers"}


@pytest.fixture(scope="module")
def origin(tmp_path_factory):
    """An embedded site with a backup, in which one person is half way and a job is running."""
    with embedded(tmp_path_factory.mktemp("origin")) as site:
        site.load(study_text(LOANS | {"tasks": 6}))
        site.serve("serve", "--workers", "0", "--web-processes", "1")
        site.midway = RemoteVisitor(site.url + ENTRY).advance(3)
        site.python(SETUP)
        with answering(site):
            site.python(
                "from weighin.analysis.scheduling import *; study = Study.objects.get();"
                "request_analysis(study); study.jobs.update(state='running', attempt=1);"
                "study.jobs.create(kind='pay_bonuses', arguments={'confirmed': [1]})"
            )
        site.kill()
        site.backup = site.folder / "site.backup"
        # A backup that needed the write lock would never get it.
        with closing(sqlite3.connect(site.folder / "data/weighin.sqlite3")) as writer:
            writer.execute("BEGIN IMMEDIATE")
            site.run("backup", site.backup)
        yield site


def test_a_backup_is_private_and_has_every_table(origin):
    assert origin.backup.stat().st_mode & 0o777 == 0o600
    tables = {
        name for (name,) in query(origin, "SELECT name FROM sqlite_master WHERE type='table'")
    }
    assert set(saved_tables(origin.backup)) == tables - {"django_migrations", "sqlite_sequence"}


def test_an_embedded_site_moves_whole_and_carries_on(origin, site):
    """To PostgreSQL, when DATABASE_URL is set."""
    piped = [*site.program, "restore", "-"]
    subprocess.run(piped, input=origin.backup.read_bytes(), env=site.environment, check=True)
    assert export(site) == export(origin)
    assert query(site, "SELECT reason, state FROM payments_bonus ORDER BY id") == [
        ("was due", "unsure"),
        ("was listed", "unsure"),
        ("was paid", "paid"),
    ]
    token_and_next_key = site.python(
        "from weighin.fieldwork.connections import *; print(client(Connection.objects.get()).token);"
        "Connection.objects.all().delete(); new = Study.objects.create(); print(new.pk); new.delete()"
    )
    assert token_and_next_key.split() == ["api-token", "3"]

    site.serve("serve", "--web-processes", "1")
    assert (origin.folder / "data/first-password").read_text() in site.log()
    visitor = RemoteVisitor(site.url + ENTRY)
    assert visitor.page.text == origin.midway.text
    assert "Task 4 of 6" in visitor.submit(choice="1").text
    assert "DONE" in visitor.advance().text
    assert "DONE" in RemoteVisitor(f"{site.url}/s/demo/?PROLIFIC_PID=new").advance().text
    jobs = "SELECT state, attempt FROM jobs_job WHERE parent_id IS NULL ORDER BY id"
    wait_for(lambda: query(site, jobs) == [("done", 2), ("failed", 0)])


def test_a_live_site_is_backed_up_under_load_and_put_back(site):
    site.load(study_text(LOANS | {"tasks": 6}))
    site.serve("serve", "--workers", "0", "--web-processes", "1")
    visitor = RemoteVisitor(site.url + ENTRY)
    midway = visitor.advance(3)
    site.python(SETUP)
    with answering(site) as crowd:
        finished = set(crowd.chosen)
        site.run("backup", "site.backup")
        crowd.gets_on()
    visitor.advance()
    site.python(
        "from weighin.payments.models import *; Bonus.objects.filter(state='due').update(state='paid');"
        "Bonus.objects.first().participant.bonuses.create(reason='later', cents=9, state='paid')"
    )

    assert "--replace" in site.run("restore", "site.backup", fails=True)
    assert "DONE" in visitor.open(midway.url).text
    assert "may have been paid since: 1." in site.run("restore", "site.backup", "--replace")
    people = query(
        site,
        "SELECT external_id, outcome, position,"
        " (SELECT COUNT(*) FROM fieldwork_answer WHERE participant_id = person.id)"
        " FROM fieldwork_participant person",
    )
    assert all(position == answers for _, _, position, answers in people)
    assert finished <= {pid for pid, outcome, *_ in people if outcome == "complete"}
    assert dict(query(site, "SELECT reason, state FROM payments_bonus")) == {
        "was due": "paid",
        "was listed": "unsure",
        "was paid": "paid",
        "later": "paid",
    }
    assert visitor.open(midway.url).text == midway.text
    assert "DONE" in visitor.advance().text


def test_a_restore_brings_back_nobody_who_withdrew_or_was_erased_since(site):
    site.load(study_text(LOANS | {"tasks": 3}))
    site.serve("serve", "--workers", "0", "--web-processes", "1")
    stays, erased, withdraws = (
        RemoteVisitor(f"{site.url}/s/demo/?PROLIFIC_PID={pid}") for pid in ("a", "b", "c")
    )
    stays.advance(), erased.advance(), withdraws.advance(2)
    site.run("backup", "site.backup")
    withdraws.submit(withdraws.open(withdraws.page.url + "withdraw/"))
    site.python(
        "from weighin.analysis.erasure import *; erase(Participant.objects.get(number=2), None)"
    )
    for _ in range(2):
        site.run("restore", "site.backup", "--replace")
        people = site.exported("demo", "participants")
        assert [(row["external_id"], row["outcome"]) for row in people] == [
            ("a", "complete"),
            ("c", "withdrawn"),
        ]
        assert {row["participant"] for row in site.exported("demo", "choices")} == {"1"}


def test_a_bad_file_changes_nothing(origin, site):
    site.run("study", "load", "job-matching")
    key, whole = (site.folder / "data/secret-key").read_text(), origin.backup.read_bytes()
    (cut := site.folder / "cut").write_bytes(whole[:-100])
    (damaged := site.folder / "damaged").write_bytes(whole[:2000] + bytes(2000) + whole[4000:])
    foreign = shutil.make_archive(site.folder / "foreign", "zip", ROOT / ".ci")
    later = rewritten(
        origin.backup,
        site.folder / "later",
        "weighin-backup",
        lambda manifest: manifest.replace(b"0002_job_user", b"9999_future"),
    )
    orphaned = rewritten(
        origin.backup,
        site.folder / "orphaned",
        "fieldwork_participant",
        lambda rows: rows.replace(b"[1,", b"[9999,", 1),
    )
    for file, message in {
        cut: "not a whole Weigh-in backup",
        damaged: "not a whole Weigh-in backup",
        foreign: "not a whole Weigh-in backup",
        later: "Upgrade Weigh-in",
        orphaned: "Nothing was changed",
    }.items():
        assert message in site.run("restore", file, "--replace", fails=True)
    assert "is not a backup" in site.run("backup", "data/secret-key", fails=True)
    site.environment["WEIGHIN_SECRET_KEY"] = key
    assert "not the backup's key" in site.run("restore", origin.backup, "--replace", fails=True)
    assert query(site, "SELECT slug FROM studies_study") == [("job-matching",)]
    assert (site.folder / "data/secret-key").read_text() == key
    assert not list(site.folder.glob("data/*.partial"))


def test_a_backup_of_the_first_releases_tables_is_migrated(site, tmp_path_factory):
    with embedded(tmp_path_factory.mktemp("old")) as old:
        assert "no site here" in old.run("backup", "old.backup", fails=True)
        with closing(sqlite3.connect(old.folder / "data/weighin.sqlite3")) as database:
            database.executescript((ROOT / "tests/released/0.1.0.sql").read_text("utf-8"))
        old.run("backup", "old.backup")
        assert "payments_bonus" not in saved_tables(old.folder / "old.backup")
        site.run("restore", old.folder / "old.backup")
        site.run("migrate", "--check")
        choices = site.exported("kept", "choices")
        assert len(choices) == 6
        assert choices == old.exported("kept", "choices")
