"""Paying from the platform's downloaded table."""

from datetime import timedelta
from decimal import Decimal
from itertools import product

import pytest
from django.db.models import F

from tests.support.studies import (
    CHECK,
    COLOUR,
    INFORMATION,
    LOANS,
    confirm_upload,
    exported,
    open_study,
    questionnaire,
    rows_of,
    upload,
    work,
)
from tests.support.visitor import Visitor, arrive
from weighin.analysis.scheduling import request_analysis
from weighin.errors import InputError
from weighin.fieldwork.links import preview_key
from weighin.fieldwork.models import Outcome, Submission
from weighin.payments.ledger import Ledger
from weighin.payments.rate import pay_rate
from weighin.platforms.submissions import read_submissions

pytestmark = pytest.mark.django_db
PAY = "/studies/demo/pay/prolific/"
HEADER = "Submission id,Participant id,Status,Started at,Time taken,Completion code,Age,Sex,Country of birth"


def table(*rows):
    lines = [
        f"s-{pid},{pid},{status},2024-05-01T10:00:00.123000Z,600,{code},{','.join(rest or ['30', 'Female', 'Peru'])}"
        for pid, status, code, *rest in rows
    ]
    return "\n".join([HEADER, *lines])


def listed(researcher, name, base=PAY):
    return researcher.get(f"{base}lists/{name}/").content


def ledger(study):
    study.refresh_from_db()
    return Ledger(study, next(iter(study.definition.sources.values())))


def test_every_outcome_crossed_with_every_status_is_listed_and_never_wrongly_paid(researcher):
    outcomes = [name for name in Outcome.values if name != "abandoned"]
    statuses = [
        "AWAITING REVIEW",
        "APPROVED",
        "PARTIALLY APPROVED",
        "SCREENED OUT",
        "RETURNED",
        "REJECTED",
        "TIMED-OUT",
        "ACTIVE",
        "UNKNOWN",
    ]
    study = open_study(INFORMATION)
    cases = list(product(outcomes, statuses, ["DONE", "NOCODE"]))
    for number, (outcome, _, _) in enumerate(cases):
        arrive(f"p{number}").advance(1)
        study.participants.filter(external_id=f"p{number}").update(outcome=outcome)
    rows = [(f"p{number}", status, code) for number, (_, status, code) in enumerate(cases)]
    confirm_upload(
        researcher,
        f"{PAY}import/",
        "export.csv",
        table(*rows, ("stranger", "AWAITING REVIEW", "DONE")),
    )
    *found, stranger = rows_of(listed(researcher, "reconciliation"))
    for (outcome, status, code), row in zip(cases, found, strict=True):
        part, claimed = status in ("PARTIALLY APPROVED", "SCREENED OUT"), status in statuses[:2]
        paid = status == "APPROVED" or (part and outcome != "complete")
        screened = outcome in ("screened_out", "over_quota")
        agree = (
            (claimed and code == "DONE")
            if outcome == "complete"
            else not claimed and (screened or not part)
        )
        assert (row["payment"] == "Paid") == paid
        assert (row["payment"] == "To approve") == (
            (outcome, status) == ("complete", "AWAITING REVIEW")
        )
        assert (not row["mismatch"]) == (agree and status != "UNKNOWN"), row
    assert "no record here" in stranger["mismatch"]
    assert listed(researcher, "approve") == b"p0,p1"
    assert (
        f"{sum(bool(row['mismatch']) for row in found) + 1} mismatches" in researcher.get(PAY).text
    )


@pytest.mark.parametrize(
    ("minutes", "approved"), [(20, b"none,one,confused"), (4, b"none,confused")]
)
def test_failed_checks_follow_the_platforms_rule_and_not_the_exclusion_rule(
    researcher, minutes, approved
):
    checks = [
        CHECK
        | {
            "id": name,
            "kind": kind,
            "attempts": 1,
            "questions": [COLOUR | {"id": f"{name}_q", "correct": "Red"}],
        }
        for name, kind in (
            ("a", "attention"),
            ("b", "attention"),
            ("c", "comprehension"),
            ("d", "comprehension"),
        )
    ]
    study = open_study(*checks, minutes=minutes)
    for pid, wrong in (("none", ""), ("one", "a"), ("two", "ab"), ("confused", "cd")):
        arrive(pid).advance(**{f"{name}_q": "Blue" for name in wrong})
    assert [row["included"] for row in exported(study)["participants.csv"]] == ["1", "0", "0", "0"]
    assert listed(researcher, "approve") == approved
    researcher.post("/studies/demo/people/3/pay/", {"decision": "yes"})
    researcher.post("/studies/demo/people/1/pay/", {"decision": "no", "reason": "A duplicate"})
    assert set(listed(researcher, "approve").split(b",")) == {*approved.split(b","), b"two"} - {
        b"none"
    }
    assert [row["included"] for row in exported(study)["participants.csv"]] == ["1", "0", "0", "0"]


def test_previews_testers_and_smuggled_ids_are_in_no_list(researcher):
    study = open_study(INFORMATION, platform={"name": "prolific", "testers": ["me"]})
    for visitor in (
        arrive("me"),
        Visitor(f"/s/demo/?preview={preview_key(study)}"),
        arrive("real"),
        arrive("friend,500\u00a0x"),
        arrive("friend,500"),
    ):
        visitor.advance(_id="")
    researcher.post(f"{PAY}bonuses/", {"who": "complete", "amount": "1.5", "reason": "Thanks"})
    researcher.post(f"{PAY}bonuses/settle/", {"to": "listed"})
    assert (listed(researcher, "approve"), listed(researcher, "bonuses")) == (b"real", b"real,1.50")


def test_a_bonus_is_granted_once_for_a_reason_and_leaves_the_list_when_paid(researcher):
    open_study(INFORMATION)
    for pid in "ab":
        arrive(pid).advance()
        researcher.post(
            f"{PAY}bonuses/", {"who": "complete", "amount": "0.29", "reason": "Top-up "}
        )
    researcher.post("/studies/demo/people/2/bonus/", {"amount": "1", "reason": "bug report"})
    settle = f"{PAY}bonuses/settle/"
    researcher.post(settle, {"to": "listed"})
    arrive("c").advance()
    researcher.post(f"{PAY}bonuses/", {"who": "complete", "amount": "0.29", "reason": "top-up"})
    researcher.post(settle, {"to": "listed"})
    assert listed(researcher, "bonuses") == b"a,0.29\nb,1.29"
    researcher.post(settle, {"state": "listed", "to": "paid", "reason": "top-up", "people": "2"})
    researcher.post(settle, {"state": "listed", "to": "due", "reason": "bug report", "people": "1"})
    researcher.post(settle, {"to": "listed"})
    assert listed(researcher, "bonuses") == b"b,1.00\nc,0.29"


@pytest.mark.parametrize(
    "later",
    [
        "Participant id,Status\na,APPROVED\nb,RETURNED",
        "Participant id,Submission ID,Participant state\na,s-a,Approved\nb,s-b,Returned",
    ],
)
def test_tables_of_other_shapes_update_the_same_rows(researcher, later):
    study = open_study(INFORMATION)
    for pid in "ab":
        arrive(pid).advance()
    first = table(("a", "AWAITING REVIEW", "DONE"), ("b", "AWAITING REVIEW", "DONE"))
    for text in (first, later, first):
        confirm_upload(researcher, f"{PAY}import/", "export.csv", text)
    assert (ledger(study).totals(), study.submissions.count()) == ({"paid": 1, "unclaimed": 1}, 2)
    assert [row["included"] for row in exported(study)["participants.csv"]] == ["1", "0"]


def test_the_rate_is_judged_on_the_median_and_the_top_up_reaches_the_minimum(researcher):
    study = open_study(
        INFORMATION, platform={"name": "prolific", "reward": "0.9", "currency": "USD"}
    )
    for pid, minutes in (("a", 4), ("b", 5), ("c", 7), ("d", 90)):
        arrive(pid).advance()
        study.participants.filter(external_id=pid).update(
            started_at=F("last_seen_at") - timedelta(minutes=minutes)
        )
    rate = pay_rate(study, ledger(study).source)
    assert (rate.minutes, rate.hourly, rate.top_up) == (6, 9, None)
    confirm_upload(researcher, f"{PAY}import/", "export.csv", table(("a", "APPROVED", "DONE")))
    rate = pay_rate(study, ledger(study).source)
    assert (rate.minutes, rate.hourly, rate.minimum, rate.top_up) == (10, 5.4, 8, Decimal("0.44"))


def test_imported_columns_reach_the_lift_table_and_returns_leave_the_analysis(researcher):
    study = open_study(LOANS)
    rows = [
        (
            f"p{age}",
            "APPROVED",
            "DONE",
            str(age),
            ["Male", "Female"][age % 2],
            '"Korea, Republic of"',
        )
        for age in range(20, 40)
    ]
    rows += [
        ("gone", "RETURNED", "", *["CONSENT_REVOKED"] * 3),
        ("old", "APPROVED", "DONE", "DATA_EXPIRED", "Prefer not to say", ""),
    ]
    rows += [("revoked", "APPROVED", "DONE", *["CONSENT_REVOKED"] * 3)]
    for pid, *_ in rows:
        arrive(pid).advance()
    preview = researcher.post(f"{PAY}import/", {"table": upload("export.csv", table(*rows))})
    assert "23 match" in preview.text
    assert not Submission.objects.exists()
    confirm_upload(researcher, f"{PAY}import/", "export.csv", table(*rows))
    researcher.post("/studies/demo/imported-columns/", {"column": ["age", "sex"]})
    files = exported(study)
    assert [row["exclusion"] for row in files["participants.csv"][-3:]] == [
        "returned",
        "",
        "returned",
    ]
    assert [
        list(row.values()) for row in files["attributes.csv"][9:11] + files["attributes.csv"][-1:]
    ] == [
        ["10", "up to 29", "Female"],
        ["11", "over 29", "Male"],
        ["22", "", ""],
    ]
    assert "Korea" not in str(files)
    job = request_analysis(study, {"segments": 2, "seed": 0})
    work()
    assert {row["attribute"] for row in rows_of(job.output("lift.csv"))} == {"age", "sex"}


def test_importing_again_changes_nothing_and_an_old_table_unpays_nobody(researcher):
    study = open_study(INFORMATION)
    arrive("a").advance()
    revisions = set()
    for status in ("APPROVED", "APPROVED", "AWAITING REVIEW"):
        confirm_upload(researcher, f"{PAY}import/", "export.csv", table(("a", status, "DONE")))
        assert ledger(study).totals() == {"paid": 1}
        revisions.add(study.revision)
    assert (len(revisions), Submission.objects.count()) == (1, 1)
    assert (
        "this study&#x27;s table"
        in confirm_upload(researcher, f"{PAY}import/", "x.csv", table(("b", "APPROVED", "X"))).text
    )


def test_a_batch_file_is_matched_by_worker_and_personal_code(researcher):
    study = open_study(INFORMATION, platforms=[{"name": "mturk"}])
    codes = {}
    for worker in ("A1", "A2", "TYPO"):
        codes[worker] = Visitor(f"/s/demo/?workerId={worker}").advance().text.split("code ")[1][:10]
    batch = ["HITId,AssignmentId,WorkerId,AssignmentStatus,WorkTimeInSeconds,Answer.surveycode"]
    entered = [
        ("A1", codes["A1"].lower()),
        ("A2", codes["A1"]),
        ("A3", codes["TYPO"]),
        ("A4", codes["A1"]),
    ]
    batch += ["H,OLD,A1,Approved,300,ANOTHERJOB"]
    batch += [f"H,X{worker},{worker},Submitted,300,{code}" for worker, code in entered]
    base = "/studies/demo/pay/mturk/"
    confirm_upload(researcher, f"{base}import/", "batch.csv", "\n".join(batch))
    assert listed(researcher, "approve", base).split() == [
        b"AssignmentId,WorkerId,Approve,Reject",
        b"XA1,A1,x,",
        b"XA3,A3,x,",
    ]
    assert (ledger(study).totals(), ledger(study).mismatches()) == ({"approve": 2, "review": 1}, 3)


def test_a_typed_id_is_matched_to_the_live_submission_whatever_its_case(researcher):
    study = open_study(questionnaire(COLOUR))
    visitor = Visitor("/s/demo/?PROLIFIC_PID=%25X%25")
    visitor.submit(consent="yes", _id="ABC")
    visitor.advance()
    text = "participant_id,session_id,status\nabc,s1,RETURNED\nabc,s2,AWAITING_REVIEW"
    confirm_upload(researcher, f"{PAY}import/", "old.csv", text)
    assert (listed(researcher, "approve"), ledger(study).mismatches()) == (b"abc", 0)


def test_columns_that_identify_people_are_not_kept():
    text = "ID;First Name;E-Mail;IP Address;Nationality;Timezone;Fluent languages\n7;Jo;j@x.org;1.2.3.4;Peru;UTC;es"
    (row,) = read_submissions("panel.csv", text.encode())
    assert (row.external_id, row.attributes) == (
        "7",
        {"nationality": "Peru", "fluent_languages": "es"},
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Participant id,Status\n5.12E+23,APPROVED", "row 2: a spreadsheet has turned an id"),
        ("Participant id,Status\na,APPROVED\nA,RETURNED\na,RETURNED", "row 3: “A” has an earlier"),
        ("Participant id,Status\n,APPROVED", "give each row an id"),
        ("Name,Status\na,b", "no column is called “participant_id”"),
    ],
)
def test_a_faulty_table_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        read_submissions("t.csv", text.encode())
