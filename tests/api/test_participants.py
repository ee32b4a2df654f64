from base64 import b64encode

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.support.studies import rows_of, unzip, upload
from tests.support.visitor import arrive
from weighin.errors import InputError
from weighin.fieldwork.models import Outcome
from weighin.jobs.queue import enqueue
from weighin.studies.models import Role

DEMO = "/api/studies/demo/"
PEOPLE = f"{DEMO}participants/"


@pytest.fixture
def people(study):
    """Complete, under way, complete with a flag, withdrawn, and a test run."""
    for pid, pages in (("ann", 2), ("bob", 1), ("cat", 2), ("dan", 2), ("tester", 2)):
        arrive(pid).advance(pages)
    study.participants.get(number=3).flags.create(name="pasting", detail="colour")
    study.participants.filter(number=4).update(outcome=Outcome.WITHDRAWN)
    study.participants.filter(number=5).update(is_test=True)


def numbers(api, query=""):
    return [row["number"] for row in api.get(f"{PEOPLE}?{query}").data["results"]]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("", [1, 2, 3, 4]),
        ("outcome=complete", [1, 3]),
        ("included=false", [2, 4]),
        ("included=true&flag=pasting", [3]),
        ("search=BO", [2]),
        ("search=4", [4]),
        ("platform=mturk", []),
    ],
)
def test_filters(api, people, query, expected):
    assert numbers(api, query) == expected


def test_pages_link_to_the_public_address_and_miss_nobody(api, people, settings):
    settings.PUBLIC_URL = "https://studies.example.org"
    first = api.get(f"{PEOPLE}?page_size=3").data
    assert first["next"].startswith(f"{settings.PUBLIC_URL}{PEOPLE}?")
    arrive("late").advance()
    second = api.get(first["next"].removeprefix(settings.PUBLIC_URL)).data
    assert [row["number"] for row in first["results"] + second["results"]] == [1, 2, 3, 4, 6]
    assert second["next"] is None


@pytest.mark.parametrize("query", ["outcome=done", "with_id=1", "search=%00"])
def test_a_bad_query_is_refused(api, study, query):
    assert api.get(f"{PEOPLE}?{query}").status_code == 400


@pytest.mark.parametrize("position", [b"p=abc", b"p=" + b"9" * 30, b"o=x"])
def test_a_made_up_cursor_leads_nowhere(api, study, position):
    assert api.get(PEOPLE, {"cursor": b64encode(position).decode()}).status_code == 404


def test_one_person_has_answers_unless_they_withdrew(api, people):
    person = api.get(f"{PEOPLE}3/").data
    assert person["flags"][-1] == {"name": "pasting", "detail": "colour"}
    assert [answer["step"] for answer in person["answers"]] == ["consent", "survey"]
    assert person["answers"][1]["given"] == {"colour": "Red"}
    assert api.get(f"{PEOPLE}4/").data["answers"] == []
    assert api.get(f"{PEOPLE}5/").status_code == 404


def test_platform_ids_are_asked_for_and_logged(api, study, people):
    assert "external_id" not in api.get(f"{PEOPLE}1/").data
    assert api.get(f"{PEOPLE}1/?with_ids=true").data["external_id"] == "ann"
    assert api.get(f"{PEOPLE}?with_ids=true").data["results"][1]["submission_id"] == "s-bob"
    files = unzip(api.get(f"{DEMO}export/?with_ids=true", HTTP_ACCEPT="application/zip"))
    assert rows_of(files["participants.csv"])[0]["external_id"] == "ann"
    assert "data.xlsx" in unzip(api.get(f"{DEMO}export/?format=xlsx"))
    log = api.get(f"{DEMO}log/").data["results"][:4]
    assert {(row["actor"], row["action"]) for row in log} == {("ada", "exported")}
    assert ["with platform ids" in row["detail"] for row in log] == [False, True, True, True]


def test_a_second_export_waits_and_a_broken_one_is_logged(api, study, people):
    first = api.get(f"{DEMO}export/").streaming_content
    next(first)
    assert api.get(f"{DEMO}export/")["Retry-After"] == "5"
    api.delete(f"{PEOPLE}1/")
    with pytest.raises(InputError):
        list(first)
    assert study.events.latest("pk").action == "export failed"
    assert "participants.csv" in unzip(api.get(f"{DEMO}export/"))


def test_a_viewer_cannot_test_for_an_id_by_searching(api, study, people):
    study.members.update(role=Role.VIEWER)
    assert (numbers(api, "search=ann"), numbers(api, "search=1")) == ([], [1])


def test_overruling_and_undoing_it(api, people):
    def rule(number, decision):
        return api.post(f"{PEOPLE}{number}/overrule/", {"decision": decision, "reason": "A bot"})

    assert rule(1, "exclude").data["exclusion"] == "researcher"
    assert rule(1, "rules").data["included"]
    assert "cannot be included" in rule(4, "include").data["detail"]


def test_erasing_and_removing_ids(api, study, people):
    assert api.delete(f"{PEOPLE}1/").data == {"cleared": 0}
    assert numbers(api) == [2, 3, 4]
    url = f"{DEMO}platform-ids/?confirm=demo"
    assert "Close the study first" in api.delete(url).data["detail"]
    api.post(f"{DEMO}close/")
    assert "have yet to be approved" in api.delete(url).data["detail"]
    table = upload("t.csv", "Participant id,Status\ncat,APPROVED")
    api.post(f"{DEMO}payments/prolific/table/", {"table": table}, format="multipart")
    assert api.delete(url).data == {"removed": 4}
    assert not study.participants.exclude(external_id="").exists()


@pytest.mark.parametrize("url", [DEMO, PEOPLE, f"{DEMO}analyses/", "/api/jobs/"])
def test_more_rows_take_no_more_queries(api, study, url):
    def queries_with(pids):
        for pid in pids:
            arrive(pid).advance()
            enqueue("study_analysis", {}, study=study)
        api.get(url)
        with CaptureQueriesContext(connection) as queries:
            assert api.get(url).status_code == 200
        return len(queries)

    assert queries_with("a") == queries_with("bcdef")
