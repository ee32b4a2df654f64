import json
from collections import Counter
from datetime import timedelta
from random import Random

import altcha
import pytest
from django.db import transaction
from django.db.models import F
from django.utils import timezone

from tests.support.studies import (
    CHECK,
    COLOUR,
    INFORMATION,
    LABELLING,
    LOANS,
    checked,
    exported,
    open_study,
    questionnaire,
    work,
)
from tests.support.visitor import Visitor, arrive
from weighin.analysis.scheduling import close_when_due, request_analysis
from weighin.fieldwork.assignment import held_by, places_held
from weighin.fieldwork.exclusion import overrule
from weighin.fieldwork.links import preview_key
from weighin.fieldwork.versions import load_study
from weighin.platforms import proof_of_work
from weighin.studies import lifecycle

pytestmark = pytest.mark.django_db
AGE = {"type": "number", "id": "age", "text": "Age?"}
OUTCOMES = ("complete", "screened_out", "over_quota", "barred", "full")
ENDINGS = {outcome: {"code": outcome.upper()} for outcome in OUTCOMES}


def column(study, name):
    return [row[name] for row in exported(study)["participants.csv"]]


def code(page):
    return page.text.split("completion code ")[1].split()[0].lower()


def test_eligibility_quotas_barring_and_the_target_each_have_a_final_exit():
    open_study(INFORMATION, slug="pilot")
    arrive("veteran", "pilot").advance(1)
    arrive("decliner", "pilot").submit(consent="no")
    study = open_study(
        questionnaire(AGE, COLOUR, eligible_if={"age": {"at_least": 18}}),
        INFORMATION,
        places=2,
        quotas={"red": {"who": {"colour": "Red"}, "places": 1}},
        bar_studies=["pilot"],
        endings=ENDINGS,
    )
    people = [
        ("young", "17", "Red", "screened_out"),
        ("first", "30", "Red", "complete"),
        ("second", "30", "Red", "over_quota"),
        ("veteran", "30", "Blue", "barred"),
        ("decliner", "30", "Blue", "complete"),
        ("late", "30", "Blue", "full"),
    ]
    for _ in range(2):
        for pid, age, colour, outcome in people:
            assert code(arrive(pid).advance(age=age, colour=colour)) == outcome
    assert column(study, "outcome") == [person[3] for person in people]


def test_a_quota_counts_people_under_way_frees_dropouts_and_applies_to_earlier_answers():
    steps = questionnaire(COLOUR), INFORMATION
    study = open_study(*steps, endings=ENDINGS)
    arrive("before").advance(2)
    load_study(
        "demo",
        checked(*steps, endings=ENDINGS, quotas={"red": {"who": {"colour": "Red"}, "places": 1}}),
    )
    assert code(Visitor(f"/s/demo/?preview={preview_key(study)}").advance()) == "complete"
    assert code(arrive("refused").advance()) == "over_quota"
    study.participants.update(last_seen_at=F("last_seen_at") - timedelta(days=1))
    assert code(arrive("replacement").advance()) == "complete"


@pytest.mark.parametrize("seed", range(3))
def test_the_running_tally_always_equals_a_fresh_count(seed, monkeypatch):
    monkeypatch.setattr("weighin.fieldwork.assignment.randrange", lambda _: random.randrange(2))
    monkeypatch.setattr("weighin.fieldwork.assignment.SETTLED_AT_ONCE", 1 + seed)
    study = open_study(CHECK, INFORMATION, factors={"arm": ["a", "b"]})
    random, visitors = Random(seed), []
    for turn in range(60):
        act = random.choice(["arrive", "arrive", "answer", "answer", "answer", "sleep", "overrule"])
        if act == "arrive" or not visitors:
            visitors.append(arrive(f"p{turn}"))
            visitors[-1].advance(1)
        elif act == "answer":
            random.choice(visitors).advance(1, colour=random.choice(["Red", "Red", "Blue"]))
        elif act == "sleep":
            study.participants.update(last_seen_at=timezone.now() - timedelta(days=1))
        else:
            person = study.participants.get(number=random.randrange(len(visitors)) + 1)
            overrule(person, random.choice(["include", "exclude", ""]), "A reason", None)
        with transaction.atomic():
            assert places_held(lifecycle.lock(study)) == held_by(study)


def test_in_a_crowd_conditions_and_places_stay_exact_and_a_time_out_is_noticed_a_second_later(
    monkeypatch,
):
    clock = [0.0]
    monkeypatch.setattr("weighin.fieldwork.assignment.monotonic", lambda: clock[0])
    monkeypatch.setattr("weighin.fieldwork.assignment.CROWD", 2)
    monkeypatch.setattr("weighin.fieldwork.assignment._last_counts", {})
    study = open_study(INFORMATION, factors={"arm": ["a", "b", "c"]}, places=9)

    def is_admitted(pid):
        return arrive(pid).advance(1).action is not None

    assert all(is_admitted(f"p{number}") for number in range(8))
    study.participants.filter(number=1).update(last_seen_at=timezone.now() - timedelta(days=1))
    assert is_admitted("ninth")
    assert Counter(study.participants.values_list("condition", flat=True)) == dict.fromkeys(
        "abc", 3
    )
    clock[0] += 1
    assert is_admitted("replacement")
    assert not is_admitted("one-too-many")
    first, replacement = study.participants.filter(number__in=[1, 10])
    assert first.condition == replacement.condition


def test_the_blocks_of_people_who_leave_are_dealt_again():
    texts = "subset,text,truth,prediction\n" + "\n".join(
        f"s{n},Text {n},good,good" for n in range(20)
    )
    study = open_study(LABELLING, tables={"texts.csv": texts.encode()})
    for number in range(20):
        arrive(f"p{number}").advance(1 if number < 2 else 2)
    study.participants.update(last_seen_at=F("last_seen_at") - timedelta(days=1))
    for pid in ("q0", "q1", "p0"):
        arrive(pid).advance()
    blocks = list(study.participants.order_by("number").values_list("block", flat=True))
    assert (len(set(blocks[:20])), set(blocks[20:])) == (20, set(blocks[:2]))
    assert ("returned_late" in column(study, "flags")[0], column(study, "included")[0]) == (
        True,
        "1",
    )


def test_a_comprehension_check_keeps_the_instructions_in_view_on_both_tries():
    open_study(
        INFORMATION | {"text": "Always choose red."},
        CHECK | {"kind": "comprehension", "on_failure": "end"},
    )
    visitor = arrive()
    pages = [visitor.advance(2), visitor.submit(colour="Blue"), visitor.submit(colour="Blue")]
    assert ["Always choose red." in page.text for page in pages] == [True, True, False]
    assert "The study has ended" in pages[2].text


def solved(page):
    puzzle = page.html.split('data-puzzle="')[1].split('"')[0].replace("&quot;", '"')
    challenge = altcha.Challenge.from_dict(json.loads(puzzle))
    return altcha.Payload(challenge, altcha.solve_challenge(challenge)).to_base64()


def test_a_solved_puzzle_counts_once_and_none_blocks_anybody(monkeypatch):
    monkeypatch.setattr(proof_of_work, "COST", 1)
    study = open_study(captcha={"kind": "altcha"}, signals=[])
    first = arrive("honest")
    consent, proof = first.page, solved(first.page)
    for _ in range(2):
        first.submit(consent, consent="yes", altcha=proof)
    arrive("replay").submit(consent="yes", altcha=proof, _ticket=consent.hidden["_ticket"])
    arrive("borrowed").submit(consent="yes", altcha=solved(arrive("other").page))
    arrive("forged").submit(consent="yes", altcha="e30=")
    arrive("no-script").submit(consent="yes")
    monkeypatch.setattr(proof_of_work, "LIFETIME_SECONDS", -1)
    (slow := arrive("slow")).submit(consent="yes", altcha=solved(slow.page))
    assert column(study, "captcha_score") == ["1.0", "0.0", "0.0", "0.0", "", ""]
    assert column(study, "included") == ["1", "0", "0", "0", "1", "1"]
    assert set(column(study, "outcome")) == {"complete"}


GRID = {
    "type": "likert",
    "id": "grid",
    "text": "Rate",
    "points": ["No", "Maybe", "Yes"],
    "rows": [{"id": f"row_{n}", "text": f"Row {n}"} for n in range(6)],
}


@pytest.mark.parametrize(
    "signals", [[], ["pasting"], ["speeding", "straight_lining", "pasting", "focus_loss"]]
)
def test_exactly_the_disclosed_signals_are_recorded_and_none_excludes(signals):
    study = open_study(questionnaire(GRID), LOANS | {"tasks": 10}, signals=signals)
    visitor = arrive()
    told = {
        "speeding": "fast",
        "straight_lining": "same answer",
        "pasting": "paste",
        "focus_loss": "leave",
    }
    assert [name for name, word in told.items() if word in visitor.page.text] == signals
    visitor.submit(**visitor.advance(1).any_answers(), _pasted="1", _away="12")
    visitor.advance()
    flags = Counter(study.participants.get().flags.values_list("name", flat=True))
    assert flags == {name: 1 + (name == "straight_lining") for name in signals}
    assert column(study, "included") == ["1"]


def test_a_careful_person_gets_no_flag_and_a_rule_can_exclude_the_hasty():
    study = open_study(questionnaire(GRID), minutes=6, exclusions={"flags": ["speeding"]})
    for pid, seconds in (("careful", 125), ("hasty", 115)):
        (visitor := arrive(pid)).advance(1)
        answers = study.participants.get(external_id=pid).answers
        answers.update(answered_at=timezone.now() - timedelta(seconds=seconds))
        visitor.submit(**visitor.page.any_answers() | {"row_3": "2", "_away": "3"})
    assert column(study, "flags") == ["", '["speeding:115 s"]']
    assert column(study, "exclusion") == ["", "flagged"]


def test_overruling_needs_a_reason_is_logged_and_outdates_the_analysis(researcher):
    study = open_study(CHECK)
    arrive().advance(colour="Blue")
    arrive("decliner").submit(consent="no")
    request_analysis(study)
    work()
    assert "Failed a check" in researcher.get("/studies/demo/people/1/").text
    researcher.post("/studies/demo/people/1/overrule/", {"decision": "yes", "reason": " "})
    researcher.post("/studies/demo/people/2/overrule/", {"decision": "yes", "reason": "Why not"})
    assert column(study, "included") == ["0", "0"]
    assert "out of date" not in researcher.get("/studies/demo/results/").text
    researcher.post(
        "/studies/demo/people/1/overrule/", {"decision": "yes", "reason": "Colour-blind"}
    )
    assert column(study, "included") == ["1", "0"]
    assert "out of date" in researcher.get("/studies/demo/results/").text
    event = study.events.last()
    assert (event.actor, event.participant, event.detail) == ("researcher", 1, "Colour-blind")


def test_pausing_holds_newcomers_without_spending_their_link():
    study = open_study(LOANS)
    (inside := arrive("inside")).advance(2)
    lifecycle.pause(study)
    assert "paused" in arrive().page.text
    assert "DONE" in inside.advance().text
    lifecycle.open_study(study)
    assert "DONE" in arrive().advance().text


def test_a_study_closes_and_is_analysed_at_its_target_or_date():
    target, dated = open_study(CHECK, places=1), open_study(CHECK, slug="dated")
    lifecycle.schedule_closing(target, None, True, None)
    lifecycle.schedule_closing(dated, timezone.now() + timedelta(hours=1), False, None)

    def states():
        close_when_due()
        return [(lifecycle.find_study(one.slug).state, one.jobs.count()) for one in (target, dated)]

    arrive("fails").advance(colour="Blue")
    (visitor := arrive()).advance(1)
    assert states() == [("open", 0)] * 2
    visitor.advance()
    type(dated).objects.filter(pk=dated.pk).update(closes_at=timezone.now())
    assert "closed to new" in arrive(slug="dated").page.text
    assert states() == states() == [("closed", 1)] * 2
