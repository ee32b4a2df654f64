from contextlib import nullcontext

import pytest

from tests.support.studies import (
    COLOUR,
    INFORMATION,
    LOANS,
    checked,
    exported,
    open_study,
    questionnaire,
)
from tests.support.visitor import arrive
from weighin.errors import InputError
from weighin.fieldwork.versions import load_study

pytestmark = pytest.mark.django_db
GRID = {
    "type": "likert",
    "id": "grid",
    "text": "Rate",
    "points": ["Low", "Mid", "High"],
    "rows": [{"id": "row", "text": "It"}],
}


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (
            [LOANS | {"group": {"label": "Sex", "protected": "Man", "reference": "Woman"}}],
            "have changed sides",
        ),
        ([questionnaire(GRID | {"points": ["Low", "Fair"]})], "“row” would change their meaning"),
        (
            [questionnaire(GRID | {"points": ["High", "Mid", "Low"]})],
            "“row” would change their meaning",
        ),
    ],
)
def test_stored_codes_cannot_change_their_meaning(steps, message):
    open_study(LOANS, questionnaire(GRID))
    arrive().advance()
    load_study("demo", checked(LOANS, questionnaire(GRID | {"points": ["Low", "MID", "High"]})))
    with pytest.raises(InputError, match=message):
        load_study("demo", checked(*steps))


def test_renaming_an_option_keeps_earlier_people_in_their_group():
    def version(option):
        groups = {"warmth": {"question": "colour", "merge": {"warm": option}}}
        return checked(questionnaire(COLOUR | {"options": [option, "Blue"]}), groups=groups)

    study = open_study()
    for option in ("Red", "Scarlet"):
        load_study("demo", version(option))
        arrive(option).advance()
    assert [row["warmth"] for row in exported(study)["attributes.csv"]] == ["warm", "warm"]


def test_the_newest_contradiction_rules_hold_for_everybody():
    def excluded_under(colour):
        load_study("demo", checked(*steps, exclusions={"contradictions": [{"colour": colour}]}))
        midway.advance(colour="Red")
        return [row["exclusion"] for row in exported(study)["participants.csv"]]

    steps = (INFORMATION, questionnaire(COLOUR))
    study = open_study(*steps)
    arrive("done").advance(colour="Red")
    midway = arrive("midway")
    midway.advance(1)
    assert excluded_under("Red") == ["contradiction"] * 2
    assert excluded_under("Blue") == [""] * 2


@pytest.mark.parametrize(
    ("points", "accepted"),
    [
        (["Disagree", "Agree"], True),
        (["Fully agree", "Fully disagree"], False),
        (["Agreed", "Disagreed"], False),
    ],
)
def test_rating_points_can_be_corrected_but_not_reworded(points, accepted):
    grid = {"type": "likert", "id": "grid", "text": "Rate", "rows": [{"id": "row", "text": "It"}]}
    open_study(questionnaire(grid | {"points": ["Disagre", "agree"]}))
    arrive().advance()
    with nullcontext() if accepted else pytest.raises(InputError, match="change their meaning"):
        assert open_study(questionnaire(grid | {"points": points})).versions.count() == 2
