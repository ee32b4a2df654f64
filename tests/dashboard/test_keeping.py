"""Saving changes what was asked for, once, and leaves everything else."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.forms import OpenForm
from tests.support.studies import COLOUR, LOANS, open_study, questionnaire
from tests.support.visitor import arrive
from weighin.fieldwork import editing
from weighin.fieldwork.editing import Edit
from weighin.fieldwork.models import Participant
from weighin.fieldwork.recruiting import add_platform
from weighin.studies.files import EXAMPLES
from weighin.studies.lifecycle import files_of, find_study
from weighin.studies.rewriting import data_of, rewritten, text_of

DESIGN = "/studies/demo/design/"
COMMENTED = """\
# Top
title: A study  # Beside the title
platform:
  # Above the name
  name: prolific
steps:
  # Above one
  - id: one  # Beside one
    text: |  # Beside a text
      # A heading, and no comment

  # Above two
  - id: two
    options:
      # Above red
      - Dark red  # Beside red
      - "Blue # green"
      # Above grey
      - Grey
    points: [
      low,  # Beside low
      high]

  # Above three
  - id: three
    rules:
      - when: a  # Beside a rule
        then: b
# End
"""


def edited(change):
    change(data := data_of(COMMENTED))
    text = rewritten(COMMENTED, data)
    assert data_of(text) == data
    return text


def remarks(text):
    return sorted(line.partition("# ")[2] for line in text.splitlines() if "# " in line)


@given(st.permutations(range(3)), st.permutations(range(3)))
def test_comments_follow_their_entries(steps, options):
    def shuffle(data):
        two = data["steps"][1]
        two["options"] = [two["options"][at] for at in options]
        data["steps"] = [data["steps"][at] for at in steps]

    text = edited(shuffle)
    assert remarks(text) == remarks(COMMENTED)
    assert "  # Above one\n  - id: one  # Beside one\n" in text
    assert "      # Above red\n      - Dark red  # Beside red\n" in text
    assert "  # Above three\n  - id: three\n" in text


def test_comments_stay_on_entries_that_are_reworded_renamed_or_reshaped():
    def change(data):
        one, two, three = data["steps"]
        one["id"] = "first"
        one["more"] = "Ends in blank lines\n\n"
        two["options"][:1] = ["Pink", "Darker red"]
        two["points"].append("higher")
        three["rules"][0]["then"] = "Two\nlines"
        add_platform(data, "sona", {})

    text = edited(change)
    assert remarks(text) == remarks(COMMENTED)
    for line in ("id: first  # Beside one", "Darker red  # Beside red", "low  # Beside low"):
        assert line in text


def test_a_removed_entry_takes_only_its_own_comments():
    text = edited(lambda data: data["steps"].pop(0))
    assert set(remarks(COMMENTED)) - set(remarks(text)) == {
        *("Above one", "Beside one", "Beside a text", "A heading, and no comment")
    }


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_keeps_its_comments_and_blank_lines(name):
    text = EXAMPLES[name].read_text("utf-8")
    after = rewritten(text, data_of(text) | {"title": "New"})
    loose = [
        [line for line in one.split("\n") if not line or "# " in line] for one in (text, after)
    ]
    assert loose[0] == loose[1]


@pytest.mark.django_db
def test_two_people_keep_each_others_comments():
    study = open_study(LOANS)
    text = text_of(files_of(study.version))
    for old, new in (("tasks: 3", "tasks: 4  # Theirs"), ("cases: 8", "cases: 9  # Mine")):
        Edit(study, None, study.digest).replace_text(text.replace(old, new))
    assert remarks(text_of(files_of(find_study("demo").version))) == ["Mine", "Theirs"]


@pytest.mark.django_db
def test_changing_an_exits_code_keeps_its_address(researcher):
    way = {"code": "OLD", "url": "https://panel.example/done?c={code}"}
    open_study(platform={"name": "panel", "exits": {"complete": way}, "minimum_hourly": 9})
    assert f'name="panel-complete_url" value="{way["url"]}"' in (
        researcher.get("/studies/demo/recruit/").text
    )

    def save(code):
        fields = {"currency": "GBP", "complete": code, "complete_url": way["url"]}
        sent = {f"panel-{name}": value for name, value in fields.items()}
        return researcher.post("/studies/demo/recruit/platforms/panel/", sent).text

    save("NEW")
    assert "Give the code alone" in save("https://other.example/")
    source = find_study("demo").definition.sources["panel"]
    assert source.exits["complete"].model_dump() == way | {"code": "NEW"}
    assert source.minimum_hourly == 9


@pytest.fixture
def checks(monkeypatch):
    calls, check = [], editing.check_uploaded
    monkeypatch.setattr(editing, "check_uploaded", lambda *given: calls.append(1) or check(*given))
    return calls


@pytest.mark.django_db
def test_a_save_checks_the_file_once(researcher, checks):
    open_study(questionnaire(COLOUR))
    OpenForm(researcher, f"{DESIGN}steps/survey/").send({"f.title": "New"})
    assert (find_study("demo").definition.steps[1].title, len(checks)) == ("New", 1)


@pytest.mark.django_db
def test_a_draft_is_checked_again_only_when_the_answer_could_differ(researcher, checks):
    open_study(LOANS)
    arrive().advance()
    OpenForm(researcher, f"{DESIGN}steps/loans/").send({"f.group.protected": "Tenant"})
    assert "cannot be pooled" in researcher.get(DESIGN).text
    assert len(checks) == 1
    Participant.objects.update(is_test=True)
    assert "Put them in" in researcher.get(DESIGN).text


@pytest.mark.django_db
def test_a_refused_closing_date_stays_in_its_box(researcher):
    open_study()
    fields = {"closes_at": "2999-01-01T00:00", "closes_at_target": "on"}
    page = researcher.post("/studies/demo/recruit/closing/", fields).text
    assert "has no target yet" in page
    assert 'value="2999-01-01T00:00"' in page


@pytest.mark.django_db
def test_one_change_in_a_form_leaves_every_other_setting(researcher):
    way = {"code": "A", "url": "https://panel.example/{code}"}
    panel = {
        "name": "panel",
        "exits": {"full": way | {"code": "B"}, "complete": way},
        "testers": ["a b", "c,d"],
    }
    option = {"label": "Two\nlines", "value": "two", "fixed": True}
    before = open_study(
        questionnaire(COLOUR | {"options": ["Red", option], "optional": True}),
        LOANS | {"metrics": ["precision", "accuracy"]},
        platforms=[panel | {"id_parameter": "who", "minimum_hourly": 9}],
        exclusions={"failed_checks": None, "flags": ["pasting", "speeding"]},
        captcha={"kind": "altcha"},
        signals=["pasting", "speeding"],
    ).definition.model_dump()
    for page, change in (
        ("steps/survey", {"f.questions.0.text": "Hue?"}),
        ("steps/loans", {"f.tasks": "4"}),
        ("parts/platforms", {"f.platforms.0.currency": "EUR"}),
        ("parts/settings", {"f.title": "New"}),
        ("parts/exclusions", {}),
    ):
        assert "Saved." in OpenForm(researcher, f"{DESIGN}{page}/").send(change).html
    researcher.post("/studies/demo/recruit/screening/", {"places": 5, "captcha": "altcha"})
    before["steps"][1]["questions"][0]["text"] = "Hue?"
    before["steps"][2]["tasks"] = 4
    before["platforms"][0]["currency"] = "EUR"
    assert find_study("demo").definition.model_dump() == before | {"title": "New", "places": 5}
