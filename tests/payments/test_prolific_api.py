import re
from datetime import timedelta
from decimal import Decimal

import pytest
from django.core.management import call_command
from django.utils import timezone

from tests.support.prolific import STUDY, TOKEN
from tests.support.studies import INFORMATION, exported, open_study, work
from tests.support.visitor import arrive
from weighin.fieldwork import connections
from weighin.jobs.models import Job
from weighin.payments import bonuses
from weighin.payments.ledger import Ledger
from weighin.payments.models import Bonus
from weighin.payments.remote import fetch_when_due

pytestmark = pytest.mark.django_db
PAY = "/studies/demo/pay/prolific/"


@pytest.fixture
def study(prolific, researcher):
    study = open_study(INFORMATION, platform={"name": "prolific", "reward": "2.50"}, places=3)
    for pid in "abc":
        arrive(pid).advance()
        prolific.submit(pid)
    researcher.post(f"{PAY}connect/", {"token": f" {TOKEN}\n", "studies": STUDY})
    work()
    return study


def totals(study):
    return Ledger(study, study.definition.sources["prolific"]).totals()


def confirm(researcher, what, meanwhile=lambda: None):
    page = researcher.get(f"{PAY}confirm/{what}/").text
    meanwhile()
    form = {"fingerprint": re.search(r'name="fingerprint" value="(\w+)"', page)[1]}
    for _ in range(2):
        researcher.post(f"{PAY}confirm/{what}/", form)
    work()
    return page


@pytest.mark.parametrize("links", [True, False])
@pytest.mark.parametrize("count", [21, 100, 250])
def test_every_page_of_submissions_is_fetched(study, prolific, count, links):
    for number in range(count - 3):
        prolific.submit(f"p{number}")
    prolific.links, prolific.trouble["submissions/"] = links, [None, 429, 502]
    connections.fetch(study.connections.get())
    assert study.submissions.count() == count


def test_a_list_cut_short_changes_nothing(study, prolific, researcher):
    for number in range(150):
        prolific.submit(f"p{number}")
    prolific.trouble["submissions/"] = [None, *[500] * 4]
    researcher.post(f"{PAY}fetch/")
    work()
    assert study.submissions.count() == 3
    assert "Prolific answered 500" in researcher.get(PAY).text


def test_a_returned_place_is_given_to_the_replacement_at_once(study, prolific, monkeypatch):
    monkeypatch.setattr(connections, "FRESH_ENOUGH", timedelta())
    assert "closed to new" in arrive("surplus").advance().text
    prolific.submit("b", "RETURNED", None)
    prolific.submit("replacement", "ACTIVE", None)
    assert "DONE" in arrive("replacement").advance().text
    exclusions = [row["exclusion"] for row in exported(study)["participants.csv"]]
    assert exclusions == ["", "returned", "", "not_admitted", ""]
    assert study.submissions.get(external_id="replacement").participant.number == 5


@pytest.mark.parametrize("status", ["TIMED-OUT", "REJECTED"])
def test_a_place_that_the_platform_offers_again_is_free_even_after_an_outage(
    study, prolific, status
):
    study.connections.update(
        problem="Prolific answered 502.", tried_at=timezone.now() - timedelta(seconds=20)
    )
    prolific.submit("b", status)
    assert "DONE" in arrive("replacement").advance().text


def test_a_crowd_at_a_full_study_does_not_flood_the_platform(study, prolific, monkeypatch):
    monkeypatch.setattr(connections, "FRESH_ENOUGH", timedelta(minutes=1))
    study.connections.update(tried_at=None)
    prolific.calls.clear()
    for number in range(5):
        arrive(f"p{number}").advance()
    assert len(prolific.calls) == 1


def test_submissions_are_fetched_every_few_minutes(study, prolific):
    prolific.submit("a", "APPROVED")
    for age, paid in ((1, 0), (6, 1)):
        study.connections.update(tried_at=timezone.now() - timedelta(minutes=age))
        fetch_when_due()
        work()
        assert totals(study)["paid"] == paid
    assert Job.objects.count() == 1


def test_only_the_confirmed_are_approved_and_only_the_platform_calls_them_paid(
    study, prolific, researcher
):
    page = confirm(researcher, "approve", lambda: prolific.submit("c", "TIMED-OUT"))
    assert "Approve 3 submissions" in page
    assert "GBP 7.50" in page
    assert [one["status"] for one in prolific.submissions.values()] == [
        "APPROVED",
        "APPROVED",
        "TIMED-OUT",
    ]
    assert totals(study) == {"paid": 2, "unclaimed": 1}


def test_a_confirmation_lapses_when_the_list_changes(study, researcher):
    withhold = {"decision": "no", "reason": "Checking"}
    confirm(researcher, "approve", lambda: researcher.post("/studies/demo/people/1/pay/", withhold))
    assert totals(study) == {"approve": 2, "withheld": 1}


@pytest.mark.parametrize(
    ("trouble", "state", "paid"),
    [(None, "paid", 1), (0, "unsure", 1), (503, "unsure", 0), (400, "due", 0), (429, "due", 0)],
)
def test_a_bonus_payment_is_sent_once_whatever_comes_back(
    study, prolific, researcher, monkeypatch, trouble, state, paid
):
    researcher.post(f"{PAY}bonuses/", {"who": "complete", "amount": "1.50", "reason": "top-up"})
    prolific.trouble["/pay/"] = [trouble]
    assert "GBP 4.50" in confirm(researcher, "bonuses")
    # As if the worker had died before it could record the job's end.
    Job.objects.filter(kind="pay_bonuses").update(state="queued")
    work()
    assert sum(call.endswith("/pay/") for call in prolific.calls) == 1
    assert prolific.bonuses == {f"s-{pid}": Decimal("1.50") for pid in "abc" * paid}
    assert set(Bonus.objects.values_list("state", flat=True)) == {state}


def test_many_bonuses_go_in_batches_and_stop_at_the_first_doubt(
    study, prolific, researcher, monkeypatch
):
    monkeypatch.setattr(bonuses, "BONUSES_A_CALL", 1)
    researcher.post(f"{PAY}bonuses/", {"who": "complete", "amount": "1", "reason": "top-up"})
    prolific.trouble["/pay/"] = [None, 0]
    confirm(researcher, "bonuses")
    assert list(Bonus.objects.order_by("pk").values_list("state", flat=True)) == [
        "paid",
        "unsure",
        "due",
    ]
    confirm(researcher, "bonuses")
    assert list(prolific.bonuses.values()) == [1, 1, 1]


def test_the_token_is_in_no_page_log_export_or_row(study, prolific, researcher, caplog, capsys):
    prolific.trouble["submissions/"] = [400]
    researcher.post(f"{PAY}fetch/")
    work()
    wrong = researcher.post(f"{PAY}connect/", {"token": f"{TOKEN}x", "studies": STUDY}, follow=True)
    assert "Check the API token" in wrong.text
    call_command("dumpdata")
    pages = [researcher.get(f"/studies/demo/{tab}/").text for tab in ("pay", "team", "recruit")]
    assert "Trouble with" in pages[0]
    everything = [
        *pages,
        wrong.text,
        caplog.text,
        capsys.readouterr().out,
        exported(study, with_ids=True),
    ]
    assert TOKEN not in str(everything)


def test_a_refusal_is_quoted_without_the_ids_in_it(study, prolific, researcher, monkeypatch):
    answer = prolific.answer
    monkeypatch.setattr(
        prolific,
        "answer",
        lambda path, query, body: (400, {"unknown": body}) if body else answer(path, query, body),
    )
    researcher.post(f"{PAY}bonuses/", {"who": "complete", "amount": "1", "reason": "top-up"})
    for what in ("approve", "bonuses"):
        confirm(researcher, what)
    messages = " ".join(Job.objects.filter(state="failed").values_list("message", flat=True))
    assert (messages.count("unknown"), messages.count("s-a")) == (2, 0)


def test_a_newcomer_waits_for_the_last_pages_only_and_the_rest_are_still_fetched(
    study, prolific, monkeypatch
):
    monkeypatch.setattr(connections, "PAGES_FOR_A_NEWCOMER", 1)
    for number in range(250):
        prolific.submit(f"p{number}", "RETURNED")
    connections.fetch(study.connections.get())
    earlier = timezone.now() - timedelta(minutes=6)
    study.connections.update(tried_at=earlier, fetched_at=earlier)
    prolific.submit("a", "APPROVED")
    prolific.calls.clear()
    arrive("newcomer").advance()
    assert (len(prolific.calls), totals(study)["paid"]) == (1, 0)
    fetch_when_due()
    work()
    assert totals(study)["paid"] == 1


def test_people_from_a_platform_that_was_removed_can_still_be_approved(study, prolific, researcher):
    open_study(INFORMATION, platforms=[{"name": "none"}])
    confirm(researcher, "approve")
    assert {one["status"] for one in prolific.submissions.values()} == {"APPROVED"}
