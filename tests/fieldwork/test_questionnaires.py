import json

import pytest

from tests.support.studies import COLOUR, INFORMATION, exported, open_study, questionnaire
from tests.support.visitor import arrive

pytestmark = pytest.mark.django_db
AWKWARD = ["a, b", "c|d", 'say "hi"', "🙂 <b>"]
MANY = {"type": "multiple", "id": "many", "text": "Many?", "options": AWKWARD}
AGE = {"type": "number", "id": "age", "text": "Age?", "minimum": 18, "maximum": 99}
NOTE = {"type": "text", "id": "note", "text": "Note?", "long": True, "max_length": 20}
GRID = {
    "type": "likert",
    "id": "grid",
    "text": "Rate",
    "points": ["Low", "Mid", "High"],
    "no_response": "No response",
    "rows": [{"id": "first", "text": "First"}, {"id": "second", "text": "Second"}],
}


def at_questions(*steps, **settings):
    study = open_study(*steps, **settings)
    visitor = arrive()
    visitor.advance(1)
    return study, visitor


def test_answers_round_trip_to_the_export_and_the_codebook():
    study, visitor = at_questions(questionnaire(MANY, AGE, NOTE, GRID, COLOUR | {"optional": True}))
    visitor.submit(many=AWKWARD[::-1], age=" 30 ", note="=1+1\r\nnext\0", first="3", second="none")
    tables = exported(study)
    (row,) = tables["participants.csv"]
    assert json.loads(row["many"]) == AWKWARD
    assert [row[name] for name in ("age", "note", "first", "second", "colour")] == [
        "30",
        "'=1+1\nnext",
        "3",
        "",
        "",
    ]
    described = {(entry["file"], entry["column"]) for entry in tables.pop("codebook.csv")}
    assert described == {
        (name, column)
        for name, rows in tables.items()
        if name.endswith(".csv")
        for column in rows[0]
    }


def test_a_rejected_form_keeps_what_was_typed_and_says_what_to_do():
    _, visitor = at_questions(questionnaire(MANY, AGE, NOTE, GRID, COLOUR))
    page = visitor.submit(
        many=AWKWARD[1:3], age="thirty", note="<kept> text", first="2", colour="Green"
    )
    assert page.checked == {"many": AWKWARD[1:3], "first": ["2"]}
    assert page.boxes["age"] == "thirty"
    assert "&lt;kept&gt; text</textarea>" in page.html
    for message in (
        "Age? Enter a whole number",
        "Second Select a rating",
        "Colour? Select an answer",
    ):
        assert message in page.text
    assert page.text.startswith("Error:")


@pytest.mark.parametrize(
    ("question", "typed", "message"),
    [
        (AGE, "", "Enter a whole number"),
        (AGE, "17", "Enter 18 or more"),
        (AGE, "20.5", "Enter a whole number"),
        (AGE, "9" * 5000, "Enter a whole number"),
        (AGE | {"decimals": True}, "nan", "Enter a number"),
        (AGE | {"decimals": True}, "20,500", "without commas"),
        (NOTE, "  \r\n ", "Enter an answer"),
        (NOTE, "x" * 21, "from 21 to 20 characters"),
        (COLOUR, ["Red", "Blue"], "Select an answer"),
    ],
    ids=range(9),
)
def test_unusable_answers_are_rejected(question, typed, message):
    _, visitor = at_questions(questionnaire(question))
    assert message in visitor.submit(**{question["id"]: typed}).text


@pytest.mark.parametrize(("colour", "expected"), [("Red", ["40", "why"]), ("Blue", ["", ""])])
def test_show_if_works_within_and_across_pages(colour, expected):
    rule = {"show_if": {"colour": "Red"}}
    later = questionnaire(NOTE | {"show_if": {"age": {"at_least": 35}}}, id="later")
    study, visitor = at_questions(questionnaire(COLOUR, AGE | rule), later, INFORMATION | rule)
    assert "Answer only if your answer to “Colour?” is “Red”" in visitor.page.text
    visitor.advance(colour=colour, age="40", note="why")
    tables = exported(study)
    assert [tables["participants.csv"][0][name] for name in ("age", "note")] == expected
    assert len(tables["pages.csv"]) == (4 if colour == "Red" else 2)


def test_shuffling_differs_between_people_holds_fixed_options_and_is_recorded():
    options = [*"abcdef", {"label": "Other", "fixed": True}]
    questions = [
        COLOUR | {"options": options, "shuffle": True},
        AGE | {"show_if": {"colour": "a"}},
        MANY,
        NOTE,
    ]
    study = open_study(questionnaire(*questions, shuffle=True))
    seen = []
    for pid in "0123456789":
        visitor = arrive(pid)
        seen.append(visitor.advance(1).options["colour"])
        assert arrive(pid).page.options["colour"] == seen[-1]
        visitor.advance(age="20")
    assert len({tuple(order) for order in seen}) > 5
    assert {order[-1] for order in seen} == {"Other"}
    recorded = [json.loads(row["order"]) for row in exported(study)["pages.csv"] if row["order"]]
    assert [order["colour"] for order in recorded] == seen
    assert all(list(order).index("age") == list(order).index("colour") + 1 for order in recorded)


def test_a_page_with_over_a_thousand_fields_can_be_posted():
    boxes = [MANY | {"id": f"q{n}"} for n in range(300)]
    _, visitor = at_questions(questionnaire(*boxes))
    assert "Thank you" in visitor.submit(**{box["id"]: AWKWARD for box in boxes}).text


def test_contradictions_across_pages_exclude_and_groups_recode():
    settings = {
        "exclusions": {"contradictions": [{"colour": "Red", "age": {"at_most": 20}}]},
        "groups": {
            "band": {
                "question": "age",
                "merge": {"young": {"at_most": 29}, "old": {"at_least": 60}},
            }
        },
    }
    study = open_study(questionnaire(COLOUR), questionnaire(AGE, id="later"), **settings)
    for pid, (colour, age) in enumerate(
        [("Red", "19"), ("Blue", "19"), ("Red", "40"), ("Red", "70")]
    ):
        arrive(str(pid)).advance(colour=colour, age=age)
    tables = exported(study)
    assert [row["exclusion"] for row in tables["participants.csv"]] == ["contradiction", "", "", ""]
    assert [row["band"] for row in tables["attributes.csv"]] == ["young", "", "old"]
