"""What earlier releases stored has to open whole."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.site import ROOT, wait_for
from tests.support.visitor import RemoteVisitor


def row_counts(database):
    tables = [
        name for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    ]
    return {name: database.execute(f"SELECT COUNT(*) FROM {name}").fetchone()[0] for name in tables}


@pytest.mark.parametrize(
    "dump", sorted((ROOT / "tests/released").glob("*.sql")), ids=lambda path: path.stem
)
def test_an_earlier_database_and_its_study_file_still_work(site, dump):
    site.environment.pop("DATABASE_URL", None)
    (site.folder / "data").mkdir()
    with closing(sqlite3.connect(site.folder / "data/weighin.sqlite3")) as database:
        database.executescript(dump.read_text("utf-8"))
        before = row_counts(database)
        for name, content in database.execute("SELECT name, content FROM studies_versionfile"):
            (site.folder / name).write_bytes(content)
    assert "is valid" in site.run("study", "check", "study.yaml")

    site.serve()
    visitor = RemoteVisitor(f"{site.url}/s/kept/?PROLIFIC_PID=midway&SESSION_ID=s-midway")
    assert "Task 2 of 2" in visitor.page.text
    assert "DONE" in visitor.advance().text
    answers = [
        [row[name] for name in ("included", "pets", "age", "note", "mood")]
        for row in site.exported("kept", "participants")
    ]
    assert answers == [["1", '["Cat"]', "3", "3", "2.0"]] * 2
    assert [len(site.exported("kept", table)) for table in ("choices", "reliance")] == [8, 2]
    assert "2 people in 2 conditions" in site.run("analyze", "study", "kept", "--out", "results")
    assert "To approve: " in site.run("pay", "kept", "--out", "lists")
    if dump.stem != "0.1.0":
        assert (site.folder / "lists/bonuses.txt").read_text() == "done,0.50"
        assert [row["sex"] for row in site.exported("kept", "attributes")] == ["Female", ""]
        wait_for(lambda: site.job_states() == ["done"])
    with closing(sqlite3.connect(site.folder / "data/weighin.sqlite3")) as database:
        now = row_counts(database)
    assert [table for table, count in before.items() if now[table] < count] == []
