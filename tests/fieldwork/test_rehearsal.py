import json

import numpy as np
import pytest
from django.core.management import call_command

from tests.support.studies import LOANS, exported, open_example, open_study, work
from tests.support.visitor import Visitor, arrive
from weighin.analysis.scheduling import latest_analysis
from weighin.errors import InputError
from weighin.exports.snapshot import Snapshot
from weighin.rehearsal.simulation import rehearse
from weighin.studies.lifecycle import find_study
from weighin.studies.lifecycle import open_study as admit_to

pytestmark = pytest.mark.django_db


def test_a_rehearsal_has_every_kind_of_exclusion_and_leaves_the_study_alone():
    study = open_example("job-matching")
    rehearsal = rehearse(study, 250, seed=1)
    tables = exported(rehearsal)
    assert {row["exclusion"] for row in tables["participants.csv"]} == {
        "",
        "unfinished",
        "contradiction",
        "failed_check",
    }
    assert {row["outcome"] for row in tables["participants.csv"]} == {"complete", "abandoned"}
    stages = Snapshot(rehearsal).funnel()
    assert (stages[0].left, stages[-1].left * 40) == (250, len(tables["choices.csv"]))
    assert tables["README.txt"].startswith("REHEARSAL")
    assert "simulated-1" not in str(tables)
    assert not study.participants.exists()
    assert Visitor("/s/job-matching-rehearsal/").page.action is None
    with pytest.raises(InputError, match="is a rehearsal"):
        admit_to(rehearsal)


def test_the_same_seed_gives_the_same_rehearsal_in_place_of_the_last():
    study = open_study(LOANS)
    runs = [exported(rehearse(study, 20, seed))["choices.csv"] for seed in (1, 2, 1)]
    assert runs[0] == runs[2] != runs[1]


def test_given_tastes_come_back_through_pages_export_and_analysis(tmp_path):
    open_study(LOANS | {"tasks": 20})
    lines = [f"id-{n},8,-3" for n in range(150)]
    (tmp_path / "tastes.csv").write_text(
        "\n".join(["participant,accuracy,disparate_impact_parity", *lines])
    )
    call_command("simulate", "demo", "--participants", "150", "--tastes", tmp_path / "tastes.csv")
    work()
    rehearsal = find_study("demo-rehearsal")
    people = exported(rehearsal, with_ids=True)["participants.csv"]
    assert [(row["external_id"], row["included"]) for row in people] == [
        (f"id-{n}", "1") for n in range(150)
    ]
    analysis = latest_analysis(rehearsal)
    pooled = json.loads(analysis.output("summary.json"))["pooled"]["coefficients"]
    np.testing.assert_allclose(list(pooled.values()), [8, -3], rtol=0.12)

    call_command("export", "demo-rehearsal", "--out", tmp_path)
    call_command("analyze", "choices", tmp_path / "choices.csv", "--out", tmp_path)
    assert (tmp_path / "utilities.csv").read_bytes() == analysis.output("utilities.csv")


def test_an_export_is_one_moment_even_while_people_answer():
    study = open_study(LOANS)
    visitor = arrive()
    visitor.advance(2)
    snapshot = Snapshot(study)
    visitor.advance()
    assert [row[1] for row in snapshot.trial_rows("choices", snapshot.people)] == [1, 1]
