import pytest

from tests.support.studies import upload
from tests.support.visitor import arrive
from weighin.payments.models import Bonus

BASE = "/api/studies/demo/payments/"
TABLE = "id,Status\na,AWAITING REVIEW\nb,AWAITING REVIEW\nc,RETURNED\nx,APPROVED"


@pytest.fixture
def people(study):
    for pid in "abc":
        arrive(pid).advance()


def send(api, text=TABLE, **options):
    body = {"table": upload("t.csv", text), **options}
    return api.post(f"{BASE}prolific/table/", body, format="multipart")


def test_a_table_is_previewed_and_imported(api, study, people):
    foretold = send(api, preview=True).json()
    assert not study.submissions.exists()
    assert send(api).json() == foretold
    (summary,) = api.get(BASE).json()["platforms"]
    counts = {name: count for name, count in summary["verdicts"].items() if count}
    assert (counts, summary["mismatches"]) == ({"approve": 2, "unclaimed": 1}, 2)
    assert study.events.filter(action="imported", actor="ada").count() == 1
    refused = send(api, "Name\nJo")
    assert (refused.status_code, "participant_id" in refused.json()["detail"]) == (400, True)


def test_what_is_due_to_whom_is_paged_filtered_and_logged(api, study, people):
    send(api)
    Bonus.objects.create(participant=study.participants.get(number=2), reason="bug", cents=150)
    first = api.get(f"{BASE}prolific/people/?verdict=approve&page_size=1").json()
    second = api.get(first["next"]).json()
    assert [
        (row["external_id"], row["bonuses"]) for row in first["results"] + second["results"]
    ] == [
        ("a", []),
        ("b", [{"reason": "bug", "state": "due", "total": "1.50"}]),
    ]
    assert second["next"] is None
    (odd,) = api.get(f"{BASE}prolific/people/?mismatched=true").json()["results"]
    assert (odd["number"], odd["platform_status"]) == (3, "returned")
    assert len(api.get(f"{BASE}prolific/people/").json()["results"]) == 3
    (stranger,) = api.get(f"{BASE}prolific/strangers/").json()["results"]
    assert stranger["external_id"] == "x"
    assert api.get(f"{BASE}prolific/lists/approve/").content == b"a,b"
    assert study.events.filter(action="exported", actor="ada").count() == 6


@pytest.mark.parametrize("path", ["sona/people/", "prolific/lists/rejects/"])
def test_an_unknown_platform_or_list_is_not_found(api, study, path):
    assert api.get(BASE + path).status_code == 404
