import re

import pytest
from django.core.management import call_command

from tests.support.choices import as_csv, planted
from tests.support.studies import LOANS, open_study, rows_of, study_text, unzip, upload, work
from tests.support.visitor import arrive
from weighin.studies.models import Study

pytestmark = pytest.mark.django_db


def test_a_study_goes_from_upload_to_results(researcher):
    researcher.post(
        "/add/", {"slug": "demo", "study_files": upload("loans.yml", study_text(LOANS))}
    )
    researcher.post("/studies/demo/open/")
    assert (
        "?PROLIFIC_PID={{%PROLIFIC_PID%}}&amp;STUDY_ID="
        in researcher.get("/studies/demo/recruit/").text
    )
    arrive("secret-id").advance()
    arrive("dropout").advance(2)
    assert (
        "data-job"
        in researcher.post(
            "/studies/demo/close/", {"next": "/studies/demo/results/"}, follow=True
        ).text
    )
    work()
    results = researcher.get("/studies/demo/results/").text
    assert researcher.get(re.search(r'href="([^"]+segments.png)"', results)[1]).content.startswith(
        b"\x89PNG"
    )
    assert researcher.get("/api/studies/demo/").json()["funnel"][1] == {
        "label": "Did not finish",
        "removed": 1,
        "left": 1,
    }
    plain, full = (
        unzip(researcher.get(f"/studies/demo/export/data/{query}"))
        for query in ("", "?everyone=on&with_ids=on")
    )
    assert (len(rows_of(plain["choices.csv"])), len(rows_of(full["choices.csv"]))) == (6, 8)
    assert b"secret-id" in full["participants.csv"]
    assert b"secret-id" not in b"".join(plain.values()) + results.encode()


def test_a_faulty_upload_lists_its_mistakes_and_creates_nothing(researcher):
    text = study_text(LOANS | {"tasks": "many", "metrics": ["<b>"]})
    page = researcher.post("/add/", {"slug": "demo", "study_files": upload("s.yaml", text)}).text
    assert page.count("s.yaml, line") == 2
    assert "<b>" not in page
    assert not Study.objects.exists()


def test_an_example_can_be_added_twice_and_rehearsed(researcher):
    for slug in ("job-matching", "job-matching-2"):
        researcher.post("/add/", {"origin": "job-matching", "slug": slug})
    researcher.post("/studies/job-matching-2/rehearse/", {"participants": 12, "seed": 0})
    work()
    for page in ("monitor/", "results/"):
        assert (
            "every participant here is simulated"
            in researcher.get(f"/studies/job-matching-2-rehearsal/{page}").text
        )


@pytest.mark.parametrize(
    ("content", "expected"),
    [(as_csv(planted(0, 30)[0]), "You asked for 2 segments"), (b"a,b", "no column is called")],
    ids=["good", "bad"],
)
def test_an_uploaded_file_is_analysed_or_explained(researcher, content, expected):
    page = researcher.post(
        "/analyses/",
        {
            "kind": "choices_analysis",
            "choices": upload("mine.csv", content),
            "segments": 2,
            "seed": 0,
        },
    )["Location"]
    work()
    assert expected in researcher.get(page).text


def test_the_list_takes_the_same_queries_for_one_study_or_three(
    researcher, django_assert_num_queries
):
    for slugs in ("a", "bc"):
        for slug in slugs:
            open_study(LOANS, slug=slug)
        researcher.get("/")
        with django_assert_num_queries(5):
            researcher.get("/")


def test_guessing_passwords_is_throttled(client, django_user_model):
    django_user_model.objects.create_user("researcher", password="right")
    for _ in range(10):
        client.post("/login/", {"username": "researcher", "password": "wrong"})
    assert (
        client.post("/login/", {"username": "researcher", "password": "right"}).status_code == 429
    )


def test_strangers_cannot_upload_large_files(client):
    open_study(LOANS)
    assert client.post("/s/demo/", {"file": upload("big", b"x" * 3_000_000)}).status_code == 413


def test_the_migrations_match_the_models():
    call_command("makemigrations", "--check", "--dry-run")
