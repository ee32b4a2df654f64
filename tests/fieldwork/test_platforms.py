"""Arriving from each kind of platform, and getting back to it."""

import html
import re
import time
from urllib.parse import urlencode

import pytest

from tests.support.prolific import signed
from tests.support.studies import INFORMATION, LOANS, checked, exported, open_study
from tests.support.visitor import Visitor, arrive
from weighin.errors import InputError
from weighin.fieldwork.models import Participant
from weighin.fieldwork.versions import load_study
from weighin.studies import lifecycle
from weighin.studies.files import EXAMPLES, read_study
from weighin.studies.rewriting import text_of

pytestmark = pytest.mark.django_db
SONA = (
    "https://uni.sona-systems.com/webstudy_credit.aspx?experiment_id=7&credit_token=t&survey_code="
)
CONNECT = "https://connect.cloudresearch.com/participant/project/ABCDEF1234/complete"
PLATFORMS = [
    {"name": "prolific", "exits": {"complete": {"code": "C1"}}},
    {"name": "connect", "exits": {"complete": {"url": CONNECT}}},
    {"name": "sona", "exits": {"complete": {"url": SONA + "{id}"}}},
    {"name": "surveycircle", "exits": {"complete": {"code": "AB12-CD34-EF56-GH78"}}},
    {"name": "mturk"},
    {"name": "panel", "exits": {"complete": {"url": "https://panel.example/done?rid={id}&s=1"}}},
    {"name": "none"},
]


def links(researcher):
    page = researcher.get("/studies/demo/recruit/").text
    found = re.findall(r'id="link-(\w+)" value="http://testserver([^"]+)"', page)
    return {key: html.unescape(link) for key, link in found}


def test_one_study_recruits_from_every_platform_at_once(researcher):
    study = open_study(INFORMATION, platforms=PLATFORMS)
    link = links(researcher)
    filled = {
        "prolific": re.sub(r"\{\{%(\w+)%\}\}", "7", link["prolific"]),
        "connect": link["connect"] + "?participantId=7&assignmentId=A",
        "sona": link["sona"].replace("%SURVEY_CODE%", "7"),
        "surveycircle": link["surveycircle"],
        "mturk": link["mturk"] + "&workerId=7",
        "panel": link["panel"].replace("RESPONDENT_ID", "7") + "&url=https://evil.example/",
        "none": link["none"],
    }
    ends = {key: Visitor(url).advance() for key, url in filled.items()}
    assert {
        key: end.headers.get("Refresh", "").removeprefix("5; url=") for key, end in ends.items()
    } == {
        "prolific": "https://app.prolific.com/submissions/complete?cc=C1",
        "connect": CONNECT,
        "sona": SONA + "7",
        "surveycircle": "",
        "mturk": "",
        "panel": "https://panel.example/done?rid=7&s=1",
        "none": "",
    }
    assert "https://www.surveycircle.com/AB12-CD34-EF56-GH78/" in ends["surveycircle"].html
    assert "code" not in ends["none"].text
    assert [row["recruited.from"] for row in exported(study)["participants.csv"]] == list(filled)
    assert Visitor("/s/demo/?via=other").page.status == 404


def test_each_worker_gets_a_code_of_their_own_and_keeps_it():
    open_study(INFORMATION, platforms=[{"name": "mturk"}])

    def code(typed):
        visitor = Visitor("/s/demo/")
        assert "Enter your id" in visitor.submit(consent="yes", _id="").text
        visitor.submit(consent="yes", _id=typed)
        return re.search(r"code (\w{10})", visitor.advance().text)[1]

    assert code("A1") == code(" a1 ") != code("A2")


def test_one_person_cannot_come_through_two_entries_of_one_platform():
    open_study(INFORMATION, platforms=[PLATFORMS[0], PLATFORMS[0] | {"id": "second"}])
    arrive().advance()
    assert "already begun" in Visitor("/s/demo/?via=second&PROLIFIC_PID=p1&SESSION_ID=x").page.text


def test_a_removed_platforms_link_is_not_taken_for_another(researcher):
    open_study(INFORMATION, platforms=[PLATFORMS[0], PLATFORMS[3]])
    link = links(researcher)["prolific"]
    researcher.post("/studies/demo/recruit/platforms/prolific/", {"remove": ""})
    assert "no longer in use" in Visitor(link).page.text


def test_someone_who_found_it_full_can_join_a_later_batch():
    open_study(INFORMATION, places=1)
    arrive("first").advance()
    assert "closed to new" in arrive().advance().text
    open_study(INFORMATION, places=2)
    assert "closed to new" in arrive().advance().text
    assert "DONE" in Visitor("/s/demo/?PROLIFIC_PID=p1&SESSION_ID=later").advance().text


def test_a_number_from_another_school_is_another_person():
    other = {
        "name": "sona",
        "exits": {"complete": {"url": SONA.replace("uni.", "college.") + "{id}"}},
    }
    open_study(INFORMATION, platforms=[PLATFORMS[2]], slug="pilot")
    Visitor("/s/pilot/?id=1234").advance()
    for slug, platform, words in (
        ("same", PLATFORMS[2], "related study"),
        ("other", other, "finished"),
    ):
        open_study(INFORMATION, platforms=[platform], slug=slug, bar_studies=["pilot"])
        assert words in Visitor(f"/s/{slug}/?id=1234").advance().text


def test_a_testers_previews_count_nowhere_even_from_before_they_were_listed():
    study = open_study(LOANS)
    arrive("me").advance()
    open_study(LOANS, platform={"name": "prolific", "testers": ["me"]})
    for session in ("0x1", "", "abc"):
        assert "Task 1" in Visitor(f"/s/demo/?PROLIFIC_PID=me&SESSION_ID={session}").advance(1).text
    assert exported(study)["participants.csv"] == []


def test_a_guessed_id_shows_no_answer():
    note = {"type": "text", "id": "note", "text": "Anything?"}
    steps = [{"type": "questionnaire", "id": "q", "title": "Q", "questions": [note]}, INFORMATION]
    open_study(*steps, platforms=[PLATFORMS[2]])
    Visitor("/s/demo/?id=1234").advance(2, note="private words")
    guesser = Visitor("/s/demo/?id=1234")
    pages = [guesser.page, guesser.submit(_page="1"), guesser.advance()]
    assert not any("private words" in page.html for page in pages)


def test_a_link_opened_a_day_before_and_from_another_site_still_starts(client, monkeypatch):
    open_study(INFORMATION)
    consent = arrive().page
    tomorrow = time.time() + 86_400
    monkeypatch.setattr(time, "time", lambda: tomorrow)
    headers = {"Origin": "null", "Sec-Fetch-Site": "cross-site"}
    response = client.post(consent.action, consent.hidden | {"consent": "yes"}, headers=headers)
    assert not response.cookies
    assert "DONE" in Visitor(response["Location"]).advance().text


@pytest.mark.parametrize(
    ("platform", "message"),
    [
        ({"name": "prolific"}, "add the completion code"),
        ({"name": "sona", "exits": {"complete": {"url": SONA + "XXXX"}}}, "needs {id}"),
        ({"name": "surveycircle", "exits": {"complete": {"code": "AB12"}}}, "is not a code"),
        (
            {
                "name": "connect",
                "exits": {"complete": {"url": CONNECT}, "screened_out": {"url": CONNECT}},
            },
            "one of its own",
        ),
    ],
)
def test_codes_are_checked_before_opening_and_on_editing_an_open_study(platform, message):
    with pytest.raises(InputError, match=re.escape(message)):
        open_study(INFORMATION, platforms=[platform], slug="draft")
    open_study(INFORMATION)
    with pytest.raises(InputError, match=re.escape(message)):
        load_study("demo", checked(INFORMATION, platforms=[platform]))


def test_pasted_codes_go_into_the_file_and_reach_people_under_way(researcher):
    study = load_study("demo", read_study(EXAMPLES["job-matching"]))
    lifecycle.open_study(study)
    assert "(JOBMATCH, NOCONSENT) are still here" in researcher.get("/studies/demo/recruit/").text
    (visitor := arrive()).advance(3)
    pasted = {
        "prolific-complete": "https://app.prolific.co/submissions/complete?cc=0042E9",
        "prolific-no_consent": "NOPE",
        "prolific-currency": "usd",
        "prolific-reward": "2.42",
    }
    researcher.post("/studies/demo/recruit/platforms/prolific/", pasted)
    researcher.post("/studies/demo/recruit/platforms/", {"name": "sona", "way_back": SONA + "XXXX"})
    assert (
        visitor.advance().headers["Refresh"].endswith("prolific.com/submissions/complete?cc=0042E9")
    )
    study.refresh_from_db()
    assert list(study.definition.sources) == ["prolific", "sona"]
    assert "# The groups of the paper's lift table." in text_of(lifecycle.files_of(study.version))


def test_a_refused_code_stays_in_its_box(researcher):
    open_study(INFORMATION)
    pasted = {
        "prolific-complete": "SAME",
        "prolific-no_consent": "SAME",
        "prolific-currency": "GBP",
    }
    page = researcher.post("/studies/demo/recruit/platforms/prolific/", pasted).text
    assert "Give it one of its own" in page
    assert page.count('value="SAME"') == 2


def test_someone_who_declines_leaves_only_what_sends_them_back():
    open_study(INFORMATION, captcha={"kind": "altcha"})
    Visitor("/s/demo/?PROLIFIC_PID=p&SESSION_ID=s&STUDY_ID=x").submit(consent="no", _away="99")
    person = Participant.objects.get()
    assert (person.external_id, person.submission_id, person.parameters) == ("p", "s", {})
    assert (person.flags.count(), person.answers.get().seconds) == (0, None)


SIGNED = [PLATFORMS[0] | {"signed_link": True, "workspace": "ws1"}]
LINK = "https://testserver/s/demo/?PROLIFIC_PID={{%PROLIFIC_PID%}}"


def with_token(token, pid="p1"):
    return Visitor(
        "/s/demo/?" + urlencode({"PROLIFIC_PID": pid, "SESSION_ID": "s1", "prolific_token": token})
    )


def test_a_signed_link_outlasts_its_token_and_is_not_demanded_again(prolific):
    open_study(LOANS, platforms=SIGNED)
    visitor = with_token(signed(LINK, "p1", "s1"))
    assert "prolific_token" not in visitor.page.url + visitor.page.html
    assert Visitor(visitor.page.url.replace("p1", "p2")).page.status == 403
    visitor.open(visitor.page.url)
    visitor.advance(2)
    assert "Task 2 of 3" in Visitor("/s/demo/?PROLIFIC_PID=p1&SESSION_ID=s1").page.text
    assert arrive("unsigned").page.status == 403


@pytest.mark.parametrize(
    "make",
    [
        lambda: signed(LINK, "p1", "s1", age=200),
        lambda: signed(LINK, "p2", "s1"),
        lambda: signed(LINK, "p1", "s2"),
        lambda: signed(LINK.replace("demo", "other"), "p1", "s1"),
        lambda: signed(LINK, "p1", "s1", workspace="ws2"),
        lambda: signed(LINK, "p1", "s1", key="forged", kid="one"),
        lambda: signed(LINK, "p1", "s1", key="forged"),
        lambda: "not.a.token",
    ],
)
def test_a_faulty_signature_admits_nobody(prolific, make):
    open_study(INFORMATION, platforms=SIGNED)
    assert with_token(make()).page.status == 403


def test_when_the_keys_cannot_be_had_people_go_on_and_are_flagged(prolific):
    study = open_study(INFORMATION, platforms=SIGNED, signals=[])
    prolific.trouble["jwks.json"] = [503]
    assert "C1" in with_token(signed(LINK, "p1", "s1")).advance().text
    (row,) = exported(study)["participants.csv"]
    assert (row["flags"], row["included"]) == ('["link_unchecked"]', "1")
