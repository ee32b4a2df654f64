import json
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from tests.support.studies import (
    CHECK,
    COLOUR,
    INFORMATION,
    LOANS,
    checked,
    exported,
    open_example,
    open_study,
    questionnaire,
)
from tests.support.visitor import Visitor, arrive
from weighin.errors import InputError
from weighin.fieldwork.models import Answer, Participant
from weighin.fieldwork.versions import load_study

pytestmark = pytest.mark.django_db
ENDINGS = {
    name: {"code": f"CODE-{name}"}
    for name in ("complete", "no_consent", "screened_out", "failed_check", "withdrawn")
}


def test_job_matching_has_24_light_pages_and_shows_its_code_only_at_the_end():
    study = open_example("job-matching")
    visitor, pages = arrive(slug="job-matching"), []
    while visitor.page.action:
        pages.append(visitor.page.html)
        visitor.advance(1, attention_answer="Portfolio")
    assert len(pages) == 24
    assert max(map(len, pages)) < 25_000
    assert not any("JOBMATCH" in page or "accuracy" in page for page in pages)
    assert (
        visitor.page.headers["Refresh"]
        == "5; url=https://app.prolific.com/submissions/complete?cc=JOBMATCH"
    )
    (row,) = exported(study)["participants.csv"]
    assert (row["outcome"], row["included"], row["exclusion"]) == ("complete", "0", "failed_check")


def test_a_stale_tab_neither_overwrites_nor_answers_the_next_task():
    study = open_study(LOANS)
    visitor = arrive()
    first_task = visitor.advance(1)
    visitor.submit(first_task, choice="2")
    page = visitor.submit(first_task, choice="1")
    assert "Task 2 of 3" in page.text
    assert "the first answer stands" in page.text
    assert [row["chosen"] for row in exported(study, everyone=True)["choices.csv"]] == ["0", "1"]


def test_what_was_displayed_is_what_is_exported_including_swapped_repeats():
    study = open_study(LOANS | {"repeats": 2})
    visitor, displayed = arrive(), []
    visitor.advance(1)
    while visitor.page.action:
        displayed.append(visitor.page.text)
        assert visitor.open(visitor.page.url).text == displayed[-1]
        visitor.advance(1)
    tables = exported(study)
    result = {"0": "Defaulted", "1": "Repaid"}
    for row in tables["cases.csv"]:
        marker = " ≠ , the models disagree" * (row["prediction_1"] != row["prediction_2"])
        words = [
            ["Man", "Woman"][int(row["protected"])],
            ["Irregular", "Steady"][int(row["qualified"])],
            *(result[row[column]] for column in ("actual", "prediction_1", "prediction_2")),
        ]
        assert f" {row['case']}{marker} {' '.join(words)} " in displayed[int(row["task"]) - 1]
    values = {
        (row["task"], row["alternative"]): (row["accuracy"], row["disparate_impact_parity"])
        for row in tables["choices.csv"]
    }
    repeats = {
        (row["task"], row["repeats_task"]) for row in tables["cases.csv"] if row["repeats_task"]
    }
    assert len(repeats) == 2
    assert all(values[task, "1"] == values[original, "2"] for task, original in repeats)


def test_a_task_takes_few_queries(django_assert_num_queries):
    open_study(LOANS)
    visitor = arrive()
    visitor.advance(1)
    # Find, advance and insert, which PostgreSQL does as one; then find again for the next page.
    with django_assert_num_queries(3 if connection.vendor == "postgresql" else 4):
        visitor.submit(choice="1")


def test_when_the_last_save_fails_no_code_is_shown_and_a_retry_completes():
    open_study(INFORMATION, endings=ENDINGS)
    visitor = arrive()
    last = visitor.advance(1)

    def failing(execute, sql, *rest):
        if "INSERT INTO fieldwork_answer" in sql:
            raise OSError("disk full")
        return execute(sql, *rest)

    with connection.execute_wrapper(failing), pytest.raises(OSError, match="disk full"):
        visitor.submit()
    assert "CODE" not in visitor.open(last.url).html
    assert "CODE-complete" in visitor.submit(last).text


def test_reloading_the_end_changes_nothing():
    study = open_study(INFORMATION, endings=ENDINGS)
    arrive().advance()
    before = exported(study)["participants.csv"]
    assert all("CODE-complete" in arrive().page.text for _ in range(3))
    assert exported(study)["participants.csv"] == before


def test_every_exit_is_final_and_has_its_own_code():
    screener = questionnaire(COLOUR | {"id": "team"}, screen_out_if={"team": "Blue"})
    study = open_study(
        screener,
        CHECK | {"kind": "comprehension", "on_failure": "end"},
        INFORMATION,
        endings=ENDINGS,
    )
    ways = {
        "no_consent": {"consent": "no"},
        "screened_out": {"team": "Blue"},
        "failed_check": {"colour": "Blue"},
        "complete": {},
    }
    for outcome, answers in ways.items():
        assert f"CODE-{outcome}" in arrive(outcome).advance(**{"colour": "Red"} | answers).text
        assert arrive(outcome).page.action is None
    assert [row["outcome"] for row in exported(study)["participants.csv"]] == list(ways)


def test_a_second_attempt_is_stored_and_cannot_be_won_back():
    study = open_study(CHECK | {"kind": "comprehension"}, INFORMATION)
    visitor = arrive()
    first_attempt = visitor.advance(1)
    assert "attempt 2 of 2" in visitor.submit(colour="Blue").text
    assert "attempt 2 of 2" in visitor.submit(first_attempt, colour="Red").text
    visitor.advance(colour="Red")
    (row,) = exported(study)["participants.csv"]
    assert (row["check"], row["failed_checks"], row["included"]) == ("1", "0", "1")
    assert Answer.objects.filter(step="check").count() == 2


def test_withdrawing_ends_the_study_and_keeps_the_answers_out_of_every_export():
    study = open_study(questionnaire(COLOUR), LOANS, endings=ENDINGS)
    visitor = arrive()
    task = visitor.advance(3)
    visitor.open(task.url + "withdraw/")
    assert "CODE-withdrawn" in visitor.submit().text
    assert "CODE-withdrawn" in visitor.submit(task, choice="1").text
    tables = exported(study, everyone=True)
    assert (tables["choices.csv"], tables["pages.csv"]) == ([], [])
    assert [(row["outcome"], row["colour"]) for row in tables["participants.csv"]] == [
        ("withdrawn", "")
    ]


def test_someone_back_next_day_is_kept_and_flagged():
    study = open_study(LOANS, signals=[])
    arrive().advance(2)
    Participant.objects.update(last_seen_at=F("last_seen_at") - timedelta(days=1))
    assert exported(study)["participants.csv"][0]["outcome"] == "abandoned"
    arrive().advance()
    (row,) = exported(study)["participants.csv"]
    assert (row["outcome"], row["included"], json.loads(row["flags"])) == (
        "complete",
        "1",
        ["returned_late"],
    )


def test_ids_are_encoded_exactly_once_in_the_return_address():
    open_study(
        endings={
            "complete": {"code": "A B", "url": "https://example.org/done?x=1&id={id}&cc={code}"}
        }
    )
    page = arrive("a&b+c d").advance()
    assert page.headers["Refresh"].endswith(
        "url=https://example.org/done?x=1&id=a%26b%2Bc%20d&cc=A%20B"
    )
    assert "Refresh" not in Visitor("/s/demo/").advance().headers


def test_people_are_served_and_scored_by_the_version_they_began():
    study = open_study(INFORMATION, CHECK, questionnaire(COLOUR | {"id": "old"}))
    early = arrive("early")
    early.advance(1)
    load_study("demo", checked(INFORMATION, CHECK | {"questions": [COLOUR | {"correct": "Blue"}]}))
    early.advance(colour="Red")
    arrive("late").advance(colour="Red")
    assert [(row["check"], row["old"]) for row in exported(study)["participants.csv"]] == [
        ("1", "Red"),
        ("0", ""),
    ]


def test_metrics_cannot_change_under_people_who_have_answered():
    open_study(LOANS)
    load_study("demo", checked(LOANS | {"metrics": ["precision"]}))
    arrive().advance(2)
    with pytest.raises(InputError, match="Its metrics were precision"):
        load_study("demo", checked(LOANS))


def test_researchers_text_stays_text():
    attack = "<script>x</script><img src=x onerror=y>"
    words = {"label": attack, "positive": attack, "negative": "[a](javascript:x)"}
    open_study(
        LOANS
        | {
            "title": attack,
            "text": f"{attack} [a](javascript:x) ![b](https://example.org/b.png)",
            "outcome": words,
        },
        title=attack,
    )
    page = arrive().advance(1)
    assert not any(markup in page.html for markup in ("<script>", "<img", 'href="javascript'))
    assert attack in page.text
