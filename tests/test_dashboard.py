import io
import re
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.test import Client

from tests.support.choices import as_csv, planted
from tests.support.studies import LOANS, open_study, rows_of, study_text, work
from tests.support.visitor import arrive
from weighin.analysis.scheduling import close_study
from weighin.studies.models import Study

pytestmark = pytest.mark.django_db


def upload(name, content):
    return SimpleUploadedFile(name, content if isinstance(content, bytes) else content.encode())


def unzip(response):
    archive = zipfile.ZipFile(io.BytesIO(b"".join(response.streaming_content)))
    return {name: archive.read(name) for name in archive.namelist()}


def test_nothing_of_a_study_is_served_without_signing_in(researcher):
    study = open_study(LOANS)
    arrive().advance()
    job = close_study(study)
    work()
    pages = ["", "add/", "password/", "analyses/", "api/studies/demo/", f"api/jobs/{job.pk}/"]
    pages += [
        f"studies/demo/{page}"
        for page in ("", "export/", "results/", f"versions/{study.version.digest}/")
    ]
    pages += [
        f"analyses/{job.pk}/{name}" for name in ("", "all.zip", "utilities.csv", "segments.svg")
    ]
    assert {researcher.get(f"/{page}").status_code for page in pages} == {200}
    assert {Client().get(f"/{page}").status_code for page in pages} == {302, 403}
    for action in ("open", "rehearse"):
        assert (
            Client()
            .post(f"/studies/demo/{action}/", {"participants": 5})["Location"]
            .startswith("/login/")
        )


def test_a_study_goes_from_upload_to_results(researcher):
    researcher.post(
        "/add/", {"slug": "demo", "study_files": upload("loans.yml", study_text(LOANS))}
    )
    researcher.post("/studies/demo/open/")
    assert "?PROLIFIC_PID={{%PROLIFIC_PID%}}&amp;STUDY_ID=" in researcher.get("/studies/demo/").text
    arrive("secret-id").advance()
    arrive("dropout").advance(2)
    assert "data-job" in researcher.post("/studies/demo/close/", follow=True).text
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
        unzip(researcher.get(f"/studies/demo/export/{query}"))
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


def test_a_version_downloads_as_it_was_uploaded(researcher):
    study = open_study(LOANS)
    text = "# Second thoughts\n" + study_text(LOANS | {"tasks": 5})
    researcher.post("/studies/demo/", {"study_files": upload("any.yaml", text)})
    study.refresh_from_db()
    assert unzip(researcher.get(f"/studies/demo/versions/{study.version.digest}/")) == {
        "study.yaml": text.encode()
    }


def test_an_example_can_be_added_twice_and_rehearsed(researcher):
    for _ in range(2):
        researcher.post("/add/example/", {"example": "job-matching"})
    researcher.post("/studies/job-matching-2/rehearse/", {"participants": 12})
    work()
    for page in ("", "results/"):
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
        with django_assert_num_queries(4):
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
