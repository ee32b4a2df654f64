"""The commands that run a study and pay for it do what the dashboard does, and log it."""

import shlex
from datetime import UTC, datetime

import pytest
from django.core.management import CommandError, call_command, get_commands

from tests.support.studies import INFORMATION, exported, open_study
from tests.support.visitor import arrive
from weighin.errors import InputError
from weighin.rehearsal.simulation import rehearse
from weighin.site.entry import HELP

pytestmark = pytest.mark.django_db


@pytest.fixture
def study():
    study = open_study(INFORMATION, places=10)
    for pid in "abc":
        arrive(pid).advance()
    study.events.all().delete()
    return study


@pytest.fixture
def run(capsys):
    def run(line):
        call_command(*shlex.split(line))
        return capsys.readouterr().out

    return run


def logged(study):
    return list(study.events.order_by("pk").values_list("action", flat=True))


def test_the_help_lists_every_command():
    ours = {name for name, app in get_commands().items() if app == "weighin.site"}
    assert {line.split()[0] for line in HELP.splitlines() if line.startswith("  ")} == ours


def test_pausing_and_scheduling_the_closing(study, run):
    run("study pause demo")
    assert "17:00 UTC" in run("study closing demo --at 2999-01-31T18:00+01:00 --at-target")
    study.refresh_from_db()
    assert (study.state, study.closes_at_target) == ("paused", True)
    assert study.closes_at == datetime(2999, 1, 31, 17, tzinfo=UTC)
    run("study closing demo --by-hand")
    study.refresh_from_db()
    assert (study.closes_at, study.closes_at_target) == (None, False)
    assert logged(study) == ["paused", "closing set", "closing set"]


def test_overruling_and_erasing(study, run):
    assert "left out" in run("participant exclude demo 1 --reason 'A bot'")
    run("participant exclude demo 2 --reason 'A bot'")
    assert "included" in run("participant rules demo 2 --reason 'My mistake'")
    run("participant erase demo 3 --confirm 3")
    assert [row["exclusion"] for row in exported(study)["participants.csv"]] == ["researcher", ""]
    assert logged(study) == ["excluded by hand", "excluded by hand", "left to the rules", "erased"]


def test_from_a_bonus_to_removed_ids(study, run, tmp_path):
    run("study close demo")
    run("bonus grant demo --who complete --amount 1.5 --reason Top-up")
    run("bonus grant demo --participant 2 --amount 0.29 --reason bug")
    run("bonus grant demo --participant 3 --amount 9 --reason slip")
    run("bonus mark demo --reason slip --from due --to cancel")
    assert "top-up: GBP 4.50 to 3, listed" in run("bonus list demo")
    run(f"pay demo --out {tmp_path}")
    assert (tmp_path / "bonuses.txt").read_text() == "a,1.50\nb,1.79\nc,1.50"
    with pytest.raises(InputError, match="bonus"):
        run("study strip-ids demo --confirm demo")
    for reason in ("Top-up", "bug"):
        run(f"bonus mark demo --reason {reason} --from listed --to paid")
    (table := tmp_path / "t.csv").write_text("id,Status\na,APPROVED\nb,APPROVED\nc,APPROVED")
    assert "Paid: 3" in run(f"pay demo --table {table}")
    assert "removed: 3" in run("study strip-ids demo --confirm demo")
    assert logged(study)[-1] == "platform ids removed"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("study closing demo", "Give --at"),
        ("study closing demo --at-target --by-hand", "Give --at"),
        ("study closing demo --at 01/02/2999", "give a time"),
        ("study closing demo --at 9999-12-31T23:59-05:00", "give a time"),
        ("study closing demo --at 2001-01-01", "has passed"),
        ("study strip-ids demo", "--confirm demo"),
        ("study strip-ids demo --confirm demo", "Close the study"),
        ("study strip-ids demo-rehearsal --confirm demo-rehearsal", "is a rehearsal"),
        ("participant erase demo 1 --confirm 2", "--confirm 1"),
        (f"participant include demo {10**30} --reason x", "no participant"),
        ("participant exclude demo 1 --reason ' '", "Give a reason"),
        ("bonus grant demo --who complete --amount 1,50 --reason x", "--amount"),
        ("bonus grant demo --who complete --amount 0.005 --reason x", "--amount"),
        ("bonus grant demo --who complete --amount NaN --reason x", "--amount"),
        ("bonus grant demo --participant 0 --amount 1 --reason x", "no participant"),
        ("bonus grant demo --participant 1 --platform sona --amount 1 --reason x", "came from"),
        ("bonus grant demo-rehearsal --who complete --amount 1 --reason x", "is a rehearsal"),
        ("bonus list demo --platform sona", "does not recruit"),
        ("bonus mark demo --reason x --from due --to paid", "in that way"),
        ("bonus mark demo --reason x --from listed --to paid", "No bonus"),
    ],
)
def test_bad_input_is_explained_and_changes_nothing(study, run, line, message):
    if "rehearsal" in line:
        rehearse(study, 1)
    with pytest.raises((InputError, CommandError), match=message):
        run(line)
    assert logged(study) == []
