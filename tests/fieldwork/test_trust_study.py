import json
import re
from collections import Counter
from datetime import timedelta

import pytest
from django.core.management import call_command
from django.db.models import F

from tests.support.studies import (
    CHECK,
    INFORMATION,
    LOANS,
    checked,
    confirm_upload,
    exported,
    open_example,
    open_study,
    questionnaire,
    rows_of,
    work,
)
from tests.support.visitor import arrive
from weighin.analysis.scheduling import close_study
from weighin.errors import InputError
from weighin.fieldwork.models import Participant
from weighin.fieldwork.versions import load_study
from weighin.rehearsal.simulation import rehearse

pytestmark = pytest.mark.django_db
ARMS = {"arm": ["left", "right"]}
GRID = {
    "type": "likert",
    "id": "grid",
    "text": "Rate",
    "points": list("abcde"),
    "no_response": "None",
    "rows": [{"id": name, "text": name} for name in ("x", "y", "z")],
}
SCALE = {
    "title": "Mood",
    "items": ["x", "y", "z"],
    "reversed": ["y"],
    "subscales": {"part": ["y", "z"]},
}


def test_no_page_gives_away_the_condition_or_the_truth_and_the_export_matches_the_pages():
    study = open_example("tweet-trust")
    seen = {}
    for pid in "abcdefghi":
        visitor, seen[pid] = arrive(pid, "tweet-trust"), []
        while visitor.page.action:
            seen[pid].append(visitor.page)
            visitor.advance(1, age="30", trust_attention="2")
    tables = exported(study, with_ids=True)
    assert len({row["condition"] for row in tables["participants.csv"]}) == 9

    def skeleton(page):
        """Without the post, the verdict, the highlights and the participant's own token and clock."""
        varying = r'(?s)<blockquote.*?</blockquote>|<div class="advice">.*?</div>'
        varying += r'|/p/\w+/|value="[\w.]{25,}"|PID=\w|ID=s-\w'
        return re.sub(varying, "", page.html)

    assert len({tuple(map(skeleton, pages)) for pages in seen.values()}) == 1
    for person in tables["participants.csv"]:
        pages = seen[person["external_id"]]
        assert len(pages) == 37
        assert not any(
            word in page.html + page.url
            for page in pages
            for word in ("faithful", "placebic", "medium")
        )
        rows = [row for row in tables["labels.csv"] if row["participant"] == person["participant"]]
        for row, page in zip(rows, pages[2:17] + pages[18:33], strict=True):
            marks = re.findall("<mark>(.*?)</mark>", page.html)
            assert " ".join(marks).replace("&#x27;", "'") == row["highlights"]
            assert bool(marks) == (row["step"] == "advised" and person["explanation"] != "none")
            assert (f"verdict: {row['advice'].capitalize()}" in page.text) == bool(row["advice"])
        assert [row["item"] for row in rows[:15]] == [row["item"] for row in rows[15:]]
        right = sum(row["advice"] == row["truth"] for row in rows)
        assert right in {"good": (14, 15), "medium": (11, 12), "bad": (0, 1)}[person["classifier"]]
    assert len(tables["reliance.csv"]) == 9 * 15


def test_usable_completions_even_out_when_one_arm_loses_people():
    study = open_study(CHECK, INFORMATION, factors=ARMS)
    for number in range(60):
        visitor = arrive(str(number))
        visitor.advance(1)
        me = Participant.objects.filter(external_id=str(number))
        if me.get().condition == "right" or number % 3 == 0:
            visitor.advance(colour="Red")
        elif number % 3 == 1:
            visitor.advance(colour="Blue")
        else:
            me.update(last_seen_at=F("last_seen_at") - timedelta(hours=2))
    job = close_study(study)
    work()
    people = exported(study)["participants.csv"]
    included = Counter(row["arm"] for row in people if row["included"] == "1")
    assert abs(included["left"] - included["right"]) <= 1
    assert b"Some conditions lost more people" in job.output("report.html")


def test_an_abandoned_place_returns_and_the_late_finisher_is_kept():
    study = open_study(INFORMATION, places=1)
    arrive("slow").advance(1)
    arrive("too-soon").advance()
    Participant.objects.update(last_seen_at=F("last_seen_at") - timedelta(hours=2))
    for pid in ("replacement", "slow"):
        arrive(pid).advance()
    assert [row["outcome"] for row in exported(study)["participants.csv"]] == [
        "complete",
        "full",
        "complete",
    ]


def test_a_removed_condition_gets_nobody_new_and_still_exports():
    study = open_study(questionnaire(GRID), factors=ARMS, scales={"mood": SCALE})
    for pid in "ab":
        arrive(pid).advance()
    load_study(
        "demo", checked(questionnaire(GRID), factors={"arm": ["left"]}, scales={"mood": SCALE})
    )
    for pid in "cd":
        arrive(pid).advance()
    job = close_study(study)
    work()
    means = [row for row in rows_of(job.output("means.csv")) if row["measure"] == "mood"]
    assert [(row["condition"], row["people"]) for row in means] == [("left", "3"), ("right", "1")]


def test_scales_reverse_items_and_treat_no_response_as_missing():
    study = open_study(questionnaire(GRID), scales={"mood": SCALE})
    for pid, (x, y, z) in enumerate([("5", "1", "2"), ("1", "4", "none"), ("5", "none", "none")]):
        arrive(str(pid)).advance(x=x, y=y, z=z)
    assert [(row["mood"], row["mood_part"]) for row in exported(study)["participants.csv"]] == [
        ("4.0", "3.5"),
        ("1.5", "2.0"),
        ("", ""),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"items": ["x", "y", "z", "colour"]}, "not a row of a likert"),
        ({"reversed": ["w"]}, "“w” is not among"),
        ({"minimum_answered": 4}, "only 3 items"),
        ({"featured": ["prat"]}, "Did you mean “part”"),
    ],
)
def test_a_faulty_scale_is_explained(change, message):
    with pytest.raises(InputError, match=message):
        checked(CHECK, questionnaire(GRID), scales={"mood": SCALE | change})


def test_published_wording_loads_in_one_step_and_the_warning_follows_the_data(researcher):
    def report():
        job = close_study(study)
        work()
        return job.output("report.html").decode()

    def swap(items):
        table = "Item;Text\n" + "\n".join(f"{n};Published statement {n}." for n in items)
        url = "/studies/tweet-trust/design/tables/trust/"
        return confirm_upload(researcher, url, "any.csv", table).text

    study = open_example("tweet-trust")
    arrive("early", "tweet-trust").advance(age="30", trust_attention="2")
    assert "no row for item 19" in (page := swap(range(1, 19)))
    assert "not the validated one" in page
    assert "not the validated one" not in swap(range(1, 20))
    assert "Körber (2019)" not in exported(study)["README.txt"], "nobody has seen that wording yet"
    visitor = arrive("late", "tweet-trust")
    page = visitor.advance(34)
    assert "Published statement 19." in page.text
    assert "Körber (2019)" in page.text
    visitor.advance(age="30", trust_attention="2")
    assert "not the validated one" in (text := report())
    assert "Körber (2019)" in text
    assert "Körber (2019)" in exported(study)["README.txt"]


def test_the_real_wording_table_loads(reference):
    study = open_example("tweet-trust")
    path = reference / "trust/trust-in-automation.csv"
    stand_ins = {column.wording for column in study.definition.columns.values()}
    call_command("study", "table", "tweet-trust", "trust", path)
    study.refresh_from_db()
    published = [row["text"] for row in rows_of(path.read_bytes())]
    assert [study.definition.columns[f"trust_{n}"].wording for n in range(1, 20)] == published
    assert stand_ins.isdisjoint(published)


def test_a_rehearsal_balances_subsets_and_its_export_reproduces_its_analysis(tmp_path):
    rehearsal = rehearse(open_example("tweet-trust"), 130)
    job = close_study(rehearsal)
    work()
    tables = exported(rehearsal)
    subset_of = {row["participant"]: row["subset"] for row in tables["labels.csv"]}
    cells = Counter(
        (row["condition"], subset_of[row["participant"]]) for row in tables["scores.csv"]
    )
    assert (len(cells), set(cells.values())) == (90, {1, 2})
    assert json.loads(job.output("summary.json"))["alpha"]["trust"]["value"] > 0.8
    lost = rows_of(job.output("attrition.csv"))
    assert sum(int(row["assigned"]) for row in lost) == 130

    def people(name):
        return sum(
            int(row["people"]) for row in rows_of(job.output(name)) if row["measure"] == "trust"
        )

    assert (
        people("means.csv")
        == sum(int(row["included"]) for row in lost)
        < people("means_without_exclusions.csv")
    )

    call_command("export", rehearsal.slug, "--out", tmp_path)
    options = [
        "--scores",
        tmp_path / "scores.csv",
        "--demographics",
        tmp_path / "demographics.csv",
        "--factors",
        "classifier",
        "explanation",
    ]
    call_command(
        "analyze", "reliance", tmp_path / "reliance.csv", "--out", tmp_path / "again", *options
    )
    for name in ("changes.csv", "measures.csv", "means.csv"):
        assert sorted((tmp_path / "again" / name).read_bytes().splitlines()) == sorted(
            job.output(name).splitlines()
        )


def test_a_study_with_choices_and_scales_gets_both_reports():
    job = close_study(
        rehearse(open_study(LOANS, questionnaire(GRID), factors=ARMS, scales={"mood": SCALE}), 30)
    )
    work()
    assert {"utilities.csv", "summary.json", "means.csv", "conditions_summary.json"} <= set(
        job.output_names()
    )
