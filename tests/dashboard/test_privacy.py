"""Teams, erasure and the log."""

import re

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.test import Client

from tests.support.studies import (
    LOANS,
    confirm_upload,
    exported,
    open_study,
    questionnaire,
    rows_of,
    upload,
    work,
)
from tests.support.visitor import arrive
from weighin.analysis.scheduling import close_study, latest_analysis
from weighin.studies.models import Event, Study

pytestmark = pytest.mark.django_db
BASE = "/studies/demo/"
NOTE = {"type": "text", "id": "note", "text": "Anything?"}
ACCOUNT = {"username": "colleague", "password1": "a long phrase 7", "password2": "a long phrase 7"}
TABLE = (
    "Participant id,Submission "
    "id,Status,Nationality\nid-one,s-id-one,APPROVED,Peru\nid-two,s-id-two,APPROVED,Tuvalu"
)


def everything_stored():
    def text(value):
        return (
            bytes(value).decode("latin-1") if isinstance(value, bytes | memoryview) else str(value)
        )

    rows = (row for model in apps.get_models() for row in model._base_manager.values_list())
    return " ".join(text(value) for row in rows for value in row)


@pytest.fixture
def study(researcher):
    study = open_study(LOANS, questionnaire(NOTE))
    for pid in ("id-one", "id-two"):
        arrive(pid).advance(note=f"words of {pid[3:]}")
    confirm_upload(researcher, f"{BASE}pay/prolific/import/", "export.csv", TABLE)
    researcher.post(f"{BASE}pay/prolific/import/", {"table": upload("export.csv", TABLE)})
    researcher.post(f"{BASE}people/2/overrule/", {"decision": "yes", "reason": "She wrote to us"})
    close_study(study)
    work()
    return study


def test_erasing_someone_leaves_nothing_of_them_and_later_imports_do_not_bring_it_back(
    researcher, study
):
    traces = ["id-two", "words of two", "Tuvalu", "She wrote"]
    earlier = latest_analysis(study)
    researcher.post(f"{BASE}people/2/erase/", {"confirm": "1"})
    assert all(trace in everything_stored() for trace in traces)
    researcher.post(f"{BASE}people/2/erase/", {"confirm": "2"})
    assert earlier.output_names() == []
    confirm_upload(researcher, f"{BASE}pay/prolific/import/", "export.csv", TABLE)
    work()
    assert [trace for trace in traces if trace in everything_stored()] == []
    assert [
        row["participant"] for row in rows_of(latest_analysis(study).output("utilities.csv"))
    ] == ["1"]
    researcher.post(f"{BASE}open/")
    assert arrive("id-two").page.action is None
    arrive("id-three").advance()
    assert [row["participant"] for row in exported(study)["participants.csv"]] == ["1", "3"]


def test_ids_are_removed_only_once_everybody_is_paid_and_the_answers_stay(researcher, study):
    before = exported(study)["participants.csv"]
    researcher.post(f"{BASE}people/1/bonus/", {"amount": "1", "reason": "x"})
    assert (
        "have yet to be"
        in researcher.post(f"{BASE}remove/ids/", {"confirm": "demo"}, follow=True).text
    )
    researcher.post(
        f"{BASE}pay/prolific/bonuses/settle/",
        {"state": "due", "to": "cancel", "reason": "x", "people": 1},
    )
    researcher.post(f"{BASE}remove/ids/", {"confirm": "demo"})
    assert "id-one" not in everything_stored()
    assert exported(study)["participants.csv"] == before
    assert {
        researcher.get(f"{BASE}{page}/").status_code for page in ("pay", "people/1", "monitor")
    } == {200}


@pytest.mark.parametrize("platform_removed", [False, True])
def test_ids_stay_until_the_platforms_records_show_that_nobody_is_waiting(
    researcher, platform_removed
):
    study = open_study(LOANS)
    arrive("id-one").advance()
    arrive("id-two").advance(1)
    if platform_removed:
        researcher.post(f"{BASE}recruit/platforms/", {"name": "none"})
        researcher.post(f"{BASE}recruit/platforms/prolific/", {"remove": ""})
        assert list(Study.objects.get().definition.sources) == ["none"]
    close_study(study)

    def stripped_after(statuses):
        if statuses:
            table = "Participant id,Status\nid-one,{}\nid-two,{}".format(*statuses)
            confirm_upload(researcher, f"{BASE}pay/prolific/import/", "export.csv", table)
        researcher.post(f"{BASE}remove/ids/", {"confirm": "demo"})
        return Study.objects.get().ids_stripped

    assert not stripped_after(None)
    assert not stripped_after(["APPROVED", "AWAITING REVIEW"])
    assert stripped_after(["APPROVED", "RETURNED"])


def test_a_platforms_table_is_previewed_as_it_was_read(researcher, study):
    table = TABLE.replace("APPROVED,Peru", "TIMED-OUT,<Peru>")
    html = researcher.post(f"{BASE}pay/prolific/import/", {"table": upload("t.csv", table)}).text
    assert "2 submissions: 1 “Timed out”, 1 “Paid”." in html
    assert "<td>s-id-one</td><td>Timed out</td><td>missing</td><td>&lt;Peru&gt;</td>" in html


def test_deleting_a_study_needs_its_name_and_is_logged(researcher, study):
    researcher.post(f"{BASE}remove/study/", {"confirm": "yes"})
    assert Study.objects.exists()
    researcher.post(f"{BASE}remove/study/", {"confirm": "demo"})
    assert "words of" not in everything_stored()
    event = Event.objects.last()
    assert (event.slug, event.actor, event.action) == ("demo", "researcher", "deleted")


def test_no_participants_address_is_stored(client):
    open_study(LOANS)
    client.post(
        "/s/demo/",
        {"consent": "yes"},
        REMOTE_ADDR="203.0.113.9",
        HTTP_X_FORWARDED_FOR="203.0.113.9",
    )
    assert Study.objects.get().participants.count() == 1
    assert "203.0.113" not in everything_stored()


def test_an_invitation_makes_one_account_with_one_role(researcher, study):
    link = re.search(
        r"testserver(/join/[^\"]+)", researcher.post(f"{BASE}team/", {"role": "1"}).text
    )[1]
    assert link.split("/")[2] not in everything_stored()
    guest = Client()
    assert (
        "too common"
        in guest.post(link, ACCOUNT | {"password1": "password", "password2": "password"}).text
    )
    guest.post(link, ACCOUNT)
    assert Client().post(link, ACCOUNT | {"username": "second"}).status_code == 404
    assert list(User.objects.values_list("username", flat=True).order_by("pk")) == [
        "researcher",
        "colleague",
    ]
    assert "words of one" in (page := guest.get(f"{BASE}people/1/").text)
    assert "id-one" not in page
    assert "Nobody matches" in guest.get(f"{BASE}people/?q=id-one").text
    assert "Nobody matches" not in researcher.get(f"{BASE}people/?q=ID-ONE").text
    assert guest.post(f"{BASE}open/").status_code == 403


def test_the_last_owner_cannot_leave(client, django_user_model):
    client.force_login(
        django_user_model.objects.create_user("owner"), "django.contrib.auth.backends.ModelBackend"
    )
    client.post("/add/", {"origin": "job-matching", "slug": "demo"})
    member = Study.objects.get().members.get()
    page = client.post(f"{BASE}team/change/", {"member": member.pk, "remove": ""}, follow=True)
    assert "needs an owner" in page.text
