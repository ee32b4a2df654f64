import re

import pytest
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from tests.support.choices import as_csv, planted
from tests.support.studies import (
    LABELLING,
    LOANS,
    open_study,
    rows_of,
    study_text,
    unzip,
    upload,
    work,
)
from tests.support.visitor import arrive
from weighin.analysis.scheduling import STIMULI
from weighin.jobs.models import Job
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


def confirmed(client, url, preview, **fields):
    return client.post(url, {"staged": preview.context["staged"].pk, **fields}, follow=True)


def test_uploaded_choices_are_previewed_and_then_analysed_once(researcher):
    content = as_csv(planted(0, 30)[0])
    form = {"kind": "choices_analysis", "segments": 2, "seed": 0, "preview": "on"}
    assert 'name="preview" checked' in researcher.get("/analyses/").text
    preview = researcher.post("/analyses/", form | {"choices": upload("mine.csv", content)})
    assert "by 30 people" in preview.text
    assert not Job.objects.exists()
    page = confirmed(researcher, "/analyses/", preview).redirect_chain[-1][0]
    assert "has expired" in confirmed(researcher, "/analyses/", preview).text
    assert Job.objects.get().inputs() == {"choices": content}
    work()
    assert "You asked for 2 segments" in researcher.get(page).text


def test_an_unreadable_upload_is_explained_before_any_job(researcher):
    form = {
        "kind": "choices_analysis",
        "seed": 0,
        "preview": "on",
        "choices": upload("mine.csv", "a,b"),
    }
    assert "no column is called" in researcher.post("/analyses/", form).text
    assert not Job.objects.exists()


def test_a_preview_shows_values_as_read_and_only_its_owner_confirms_it(
    researcher, django_user_model
):
    files = {
        "reliance": b"participant,condition,item,truth,advice,initial,final\n1,a,x,y,y,n,y\n2,b,x,y,y,n,n",
        "scores": b"participant;trust\n1;3,5\n9;2",
        "demographics": "participant,city\n2,Köln".encode("cp1252"),
    }
    uploads = {role: upload(f"{role}.csv", content) for role, content in files.items()}
    preview = researcher.post(
        "/analyses/", {"kind": "reliance_analysis", "preview": "on", **uploads}
    )
    for text in ("2 trials by 2 people", "for 1 of 2 people", "<td>3.5</td>", "<td>Köln</td>"):
        assert text in preview.text
    other = Client()
    other.force_login(
        django_user_model.objects.create_user("other"), "django.contrib.auth.backends.ModelBackend"
    )
    assert "has expired" in confirmed(other, "/analyses/", preview).text
    confirmed(researcher, "/analyses/", preview)
    assert Job.objects.get().inputs() == files


def test_a_corpus_and_a_stimulus_table_are_previewed(researcher):
    table = "text,truth,prediction,highlights\nNever again,bad,good,never"
    study = open_study(LABELLING, tables={"texts.csv": table.encode()})
    for answer, jobs in (({"cancel": ""}, 0), ({}, 1)):
        corpus = upload("posts.csv", "text,label\nLovely @ann,good\nCold,bad\nLate,bad")
        preview = researcher.post("/stimuli/", {"corpus": corpus, "seed": 0, "study": "demo"})
        for text in ("3 texts: 2 “bad”, 1 “good”", "<td>Lovely</td>", "replace those of demo"):
            assert text in preview.text
        confirmed(researcher, "/stimuli/", preview, **answer)
        assert Job.objects.filter(study=study, kind=STIMULI).count() == jobs
    swapped = upload("new.csv", table + "\nSo fresh,good,good,FRESH")
    preview = researcher.post(reverse("swap", args=["demo", "stimuli"]), {"table": swapped})
    assert "2 texts in 1 subset" in preview.text
    assert "<td>fresh</td>" in preview.text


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
