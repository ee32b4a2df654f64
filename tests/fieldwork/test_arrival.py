import json
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import pytest

from tests.support.studies import CONSENT, INFORMATION, LOANS, checked, exported, open_study
from tests.support.visitor import Visitor, arrive
from weighin.fieldwork import arrival
from weighin.fieldwork.links import preview_key
from weighin.fieldwork.models import Participant
from weighin.fieldwork.versions import load_study
from weighin.studies import lifecycle

pytestmark = pytest.mark.django_db


def test_fetching_the_link_spends_nothing(client):
    open_study(INFORMATION, places=1)
    for method in (client.get, client.head) * 5:
        assert method("/s/demo/?PROLIFIC_PID=p1").status_code == 200
    assert not Participant.objects.exists()


def test_reopening_the_link_resumes_but_only_for_the_same_submission():
    open_study(LOANS)
    arrive().advance(3)
    assert "Task 3 of 3" in arrive().page.text
    for query in ("PROLIFIC_PID=p1&SESSION_ID=other", "PROLIFIC_PID=p1"):
        page = Visitor(f"/s/demo/?{query}").page
        assert "already begun" in page.text
        assert Participant.objects.get().token not in page.html + page.url


def test_a_consent_form_posted_twice_without_an_id_makes_one_participant():
    open_study(INFORMATION)
    visitor = Visitor("/s/demo/")
    consent = visitor.page
    assert visitor.submit(consent, consent="yes").url == visitor.submit(consent, consent="yes").url
    assert Participant.objects.count() == 1


def test_someone_without_an_id_resumes_by_cookie_unless_the_computer_is_shared():
    open_study(LOANS)
    visitor = Visitor("/s/demo/", cookies=True)
    visitor.advance(2)
    assert "Task 2 of 3" in visitor.open("/s/demo/").text
    assert "consent" in visitor.open("/s/demo/?new").options
    assert "consent" in visitor.open("/s/demo/?PROLIFIC_PID=other").options


@pytest.mark.parametrize(
    "placeholder",
    ["{{%PROLIFIC_PID%}}", "%7B%7B%25PROLIFIC_PID%25%7D%7D", "%25SURVEY_CODE%25", "a%00b"],
)
def test_unfilled_placeholders_never_merge_people(placeholder, researcher):
    study = open_study(INFORMATION)
    for typed in ("", "typed-id"):
        visitor = Visitor(f"/s/demo/?PROLIFIC_PID={placeholder}")
        assert "_id" in visitor.page.boxes
        visitor.submit(consent="yes", _id=typed)
    assert [row["external_id"] for row in exported(study, with_ids=True)["participants.csv"]] == [
        "",
        "typed-id",
    ]
    assert "2 participants arrived by a link" in researcher.get("/studies/demo/monitor/").text


def test_a_required_id_is_asked_for():
    open_study(INFORMATION, platform={"name": "prolific", "require_id": True})
    page = Visitor("/s/demo/").submit(consent="yes", _id=" ")
    assert "Enter your id from Prolific" in page.text
    assert page.checked == {"consent": ["yes"]}


def test_previews_and_testers_start_afresh_and_count_nowhere():
    study = load_study(
        "demo", checked(LOANS, places=1, platform={"name": "prolific", "testers": ["me"]})
    )
    assert "not open yet" in arrive().page.text
    assert "not open yet" in Visitor("/s/demo/?preview=guess").page.text
    for visitor in (arrive("me"), arrive("me"), Visitor(f"/s/demo/?preview={preview_key(study)}")):
        assert "Preview" in visitor.advance().text
    lifecycle.open_study(study)
    assert "Thank you" in arrive().advance().text
    assert len(exported(study, everyone=True)["participants.csv"]) == 1


def test_closing_stops_newcomers_and_lets_others_finish():
    study = open_study(LOANS)
    inside, reading = arrive("inside"), arrive("reading")
    inside.advance(2)
    lifecycle.stop_arrivals(study)
    assert "closed to new participants" in reading.submit(consent="yes").text
    assert arrive("new").page.action is None
    assert "You have finished" in arrive("inside").advance().text
    assert Participant.objects.count() == 1


def test_nobody_consents_to_a_text_they_did_not_see():
    study = open_study(INFORMATION)
    visitor = arrive()
    load_study("demo", checked(steps=[CONSENT | {"text": "New terms"}, INFORMATION]))
    assert "New terms" in visitor.submit(consent="yes").text
    assert not study.participants.exists()
    assert "About" in visitor.submit(consent="yes").text


def test_a_flood_of_arrivals_is_refused(monkeypatch):
    monkeypatch.setattr(arrival, "MAX_ARRIVALS_A_MINUTE", 2)
    open_study(INFORMATION)
    assert [arrive(pid).submit(consent="yes").status for pid in "abc"] == [200, 200, 429]


GOOD = {"success": True, "score": 0.9, "action": "consent", "hostname": "testserver"}


@pytest.mark.parametrize(
    ("reply", "score", "exclusion"),
    [
        (GOOD, "0.9", ""),
        (GOOD | {"score": 0.3}, "0.3", "captcha"),
        (GOOD | {"hostname": "elsewhere"}, "0.0", "captcha"),
        (GOOD | {"error-codes": ["Over free quota."]}, "", ""),
        (None, "", ""),
        ("silence", "", ""),
    ],
)
def test_a_captcha_score_excludes_but_never_blocks(reply, score, exclusion, settings, monkeypatch):
    monkeypatch.setattr(
        "weighin.platforms.recaptcha.TIMEOUT_SECONDS", 0.1 if reply == "silence" else 30
    )

    class Verifier(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            if reply == "silence":
                self.rfile.read()
                return
            self.send_response(200 if reply else 503)
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    with HTTPServer(("127.0.0.1", 0), Verifier) as server:
        Thread(target=server.handle_request, daemon=True).start()
        settings.RECAPTCHA_SECRET, settings.RECAPTCHA_VERIFY_URL = (
            "secret",
            f"http://127.0.0.1:{server.server_port}",
        )
        study = open_study(captcha={"site_key": "key"})
        visitor = arrive()
        assert "www.google.com/recaptcha/" in visitor.page.headers["Content-Security-Policy"]
        assert (
            "Thank you" in visitor.submit(consent="yes", **{"g-recaptcha-response": "token"}).text
        )
    (row,) = exported(study)["participants.csv"]
    assert (row["captcha_score"], row["exclusion"]) == (score, exclusion)
