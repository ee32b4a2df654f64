"""Who is matched to which submission, and what happens when others write during an import."""

from datetime import timedelta

import pytest
from django.db import OperationalError, connection
from django.db.models import Q

from tests.support.studies import INFORMATION, confirm_upload, open_study, upload
from tests.support.visitor import Visitor, arrive
from weighin.analysis.erasure import erase
from weighin.errors import InputError
from weighin.fieldwork import matching, turns
from weighin.fieldwork.links import personal_code
from weighin.fieldwork.models import Outcome
from weighin.payments import bonuses, importing
from weighin.payments.importing import import_table
from weighin.payments.ledger import Ledger
from weighin.payments.models import Bonus
from weighin.payments.rate import pay_rate
from weighin.platforms.submissions import read_submissions
from weighin.studies.models import Study

pytestmark = pytest.mark.django_db
IMPORT = "/studies/demo/pay/prolific/import/"


def ledger(study):
    study.refresh_from_db()
    return Ledger(study, next(iter(study.definition.sources.values())))


def load(study, text, **options):
    return import_table(study, ledger(study).source, "t.csv", text.encode(), **options).effects


def everybody(status, people="abcd"):
    rows = (f"{pid},s-{pid},{status}" for pid in people)
    return "\n".join(["Participant id,Submission id,Status", *rows])


def stored(study):
    return sorted(study.submissions.values_list("external_id", "status", "participant__number"))


@pytest.fixture
def study():
    study = open_study(INFORMATION)
    for pid in "abcd":
        arrive(pid).advance()
    return study


@pytest.fixture
def between_turns(monkeypatch):
    """A turn is one row. Each pause runs the next of the functions in this list."""
    waiting = []
    monkeypatch.setattr(turns, "ROWS_A_TURN", 1)
    monkeypatch.setattr(turns, "sleep", lambda _: waiting and waiting.pop(0)())
    return waiting


def test_no_transaction_is_open_while_a_table_is_read_or_matched_or_between_turns(
    study, researcher, between_turns, monkeypatch
):
    depths, outside = [], len(connection.atomic_blocks)

    def noting(function):
        return lambda *given: depths.append(len(connection.atomic_blocks)) or function(*given)

    monkeypatch.setattr(importing, "read_submissions", noting(read_submissions))
    monkeypatch.setattr(matching, "pair", noting(matching.pair))
    between_turns += [noting(list)] * 6
    confirm_upload(researcher, IMPORT, "t.csv", everybody("APPROVED"))
    bonuses.grant(ledger(study), Q(), bonuses.money(50), "thanks", None)
    assert depths == [outside] * 10
    assert (ledger(study).totals(), Bonus.objects.count()) == ({"paid": 4}, 4)


def test_a_preview_says_what_the_import_will_and_stores_nothing(study, researcher):
    load(study, everybody("AWAITING REVIEW", "ab"))
    before, text = stored(study), everybody("RETURNED", "bx") + "\ny,s-y,APPROVED"
    foretold = load(study, text, preview=True)
    assert foretold[-2] in researcher.post(IMPORT, {"table": upload("t.csv", text)}).text
    assert stored(study) == before
    assert load(study, text) == foretold
    assert (
        foretold[-2]
        == f"Mismatches in all: {ledger(study).mismatches()}."
        == "Mismatches in all: 4."
    )


def test_an_import_that_breaks_off_loses_no_row_and_can_be_repeated(study, between_turns):
    def fail():
        raise OperationalError

    load(study, everybody("AWAITING REVIEW"))
    between_turns += [list, fail]
    with pytest.raises(OperationalError):
        load(study, everybody("APPROVED"))
    assert ledger(study).totals() == {"paid": 2, "approve": 2}
    load(study, everybody("APPROVED"))
    assert ledger(study).totals() == {"paid": 4}


def test_a_fault_in_the_last_row_stores_none(study, between_turns):
    load(study, everybody("RETURNED", "d") + "\nd,again,ACTIVE")
    before = stored(study)
    with pytest.raises(InputError, match="several submissions"):
        load(study, "id,Status\na,APPROVED\nb,APPROVED\nd,APPROVED")
    assert stored(study) == before


@pytest.mark.parametrize("earlier", ["", "abcd"])
def test_two_imports_at_once_leave_one_row_each_and_the_later_status(study, between_turns, earlier):
    if earlier:
        load(study, everybody("ACTIVE", earlier))
    between_turns.append(lambda: load(study, everybody("APPROVED", "cx")))
    load(study, everybody("AWAITING REVIEW", "abcdx"))
    assert [row[:2] for row in stored(study)] == [
        (pid, "paid" if pid in "cx" else "submitted") for pid in "abcdx"
    ]


def test_an_import_that_keeps_being_overtaken_waits_and_finishes(study, monkeypatch):
    def overtaken(*given):
        pair(*given)
        if len(waited) < 6:
            study.submissions.update(seconds=len(waited))

    load(study, everybody("AWAITING REVIEW"))
    waited, pair = [], matching.pair
    monkeypatch.setattr(matching, "sleep", waited.append)
    monkeypatch.setattr(matching, "pair", overtaken)
    load(study, everybody("APPROVED"))
    assert (waited, ledger(study).totals()) == ([0, 0, 1, 2, 4, 8], {"paid": 4})


def test_someone_who_arrives_during_an_import_is_matched(study, between_turns):
    between_turns.append(lambda: arrive("e").advance())
    load(study, everybody("AWAITING REVIEW", "abcde"))
    assert ledger(study).totals() == {"approve": 5}


def test_someone_erased_during_an_import_stays_erased(study, between_turns):
    between_turns.append(lambda: erase(study.participants.get(external_id="d"), None))
    load(study, everybody("APPROVED"))
    assert [row[0] for row in stored(study)] == ["a", "b", "c"]


def test_no_id_is_stored_once_the_ids_are_removed(study, between_turns):
    between_turns.append(lambda: Study.objects.update(ids_stripped=True))
    with pytest.raises(InputError, match="ids have been removed"):
        load(study, everybody("APPROVED"))
    assert len(stored(study)) == 1
    with pytest.raises(InputError, match="ids have been removed"):
        bonuses.grant(ledger(study), Q(), bonuses.money(50), "thanks", None)


def test_a_participant_moves_to_another_row_within_one_turn(study, between_turns):
    study.participants.update(submission_id="")
    load(study, everybody("RETURNED"))
    matched = []
    between_turns += [
        lambda: matched.append(study.submissions.exclude(participant=None).count())
    ] * 9
    load(study, everybody("APPROVED", "xabcd").replace("s-", "new-"))
    assert (matched, ledger(study).totals()) == ([4], {"paid": 4})


def test_two_grants_at_once_give_one_bonus_each(study, between_turns):
    def grant():
        counts.append(bonuses.grant(ledger(study), Q(), bonuses.money(50), "thanks", None))

    counts = []
    between_turns.append(grant)
    grant()
    assert (counts, Bonus.objects.count()) == ([3, 1], 4)


def test_an_older_table_still_brings_its_columns_and_revoked_consent(study):
    load(study, everybody("APPROVED", "ab"))
    load(study, "id,Status,Age\na,AWAITING REVIEW,31\nb,AWAITING REVIEW,CONSENT_REVOKED")
    rows = study.submissions.order_by("external_id").values_list("status", "attributes", "revoked")
    assert list(rows) == [("paid", {"age": "31"}, False), ("paid", {}, True)]


def test_someone_who_found_the_study_full_is_matched_by_their_second_try(study):
    study.participants.filter(external_id="a").update(outcome=Outcome.FULL)
    Visitor("/s/demo/?PROLIFIC_PID=a&SESSION_ID=second").advance()
    load(study, "Participant id,Status\na,AWAITING REVIEW")
    assert [one.number for one in ledger(study).with_verdict("approve")] == [5]


def test_a_second_submission_is_not_lost_behind_a_returned_one(study):
    study.participants.update(submission_id="")
    load(study, "Participant id,Status\na,RETURNED")
    load(study, "Participant id,Submission id,Status\na,two,AWAITING REVIEW\na,one,RETURNED")
    assert [one.submission_id for one in ledger(study).with_verdict("approve")] == ["two"]


def test_work_that_is_paid_is_not_approved_again_under_another_assignment():
    study = open_study(INFORMATION, platforms=[{"name": "mturk"}])
    Visitor("/s/demo/?workerId=A1").advance()
    code = personal_code(study.participants.get().token)
    load(study, f"AssignmentId,WorkerId,Status,code\nX2,A1,Submitted,{code}\nX1,A1,Approved,{code}")
    assert (ledger(study).totals(), ledger(study).mismatches()) == ({"paid": 1}, 1)


def test_a_tester_who_is_listed_later_counts_in_no_list_or_rate(study):
    study.participants.exclude(external_id="a").delete()
    study.participants.update(started_at=study.created_at - timedelta(hours=1))
    open_study(INFORMATION, platform={"name": "prolific", "testers": ["A"]})
    assert (ledger(study).totals(), pay_rate(study, ledger(study).source)) == ({}, None)


def test_a_column_that_repeats_the_ids_is_not_kept():
    text = (
        "WorkerId,AssignmentId,Answer.workerId,ResponseId,Typed,Link,Age\n"
        "A1B2C3D4E5,X1,,R_1,a1b2c3d4e5,x.org/?w=A1B2C3D4E5,31\n"
        "A9B8C7D6E5,X2,TYPO,R_2,A9B8C7D6E5,x.org/?w=A9B8C7D6E5,32"
    )
    kept = [one.attributes for one in read_submissions("t.csv", text.encode())]
    assert kept == [{"age": "31"}, {"age": "32"}]


def test_headings_and_statuses_are_read_as_people_write_them():
    text = "ID,Prolific ID,State\n1,a,TimedOut\n2,b,AwaitingReview\n3,c,Complete\n4,d,?"
    found = {one.external_id: one.status for one in read_submissions("t.csv", text.encode())}
    assert found == {"a": "timed_out", "b": "submitted", "c": "submitted", "d": "unknown"}
