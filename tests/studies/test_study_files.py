import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from tests.support.studies import CHECK, COLOUR, LOANS, checked, questionnaire
from weighin.errors import InputError
from weighin.studies.definition import Definition
from weighin.studies.files import EXAMPLES, check_uploaded, read_study

MANY_MISTAKES = """\
title: A study
steps:
  - type: consent
    id: consent
    titel: Consent
  - type: infromation
    id: about
  - type: questionnaire
    id: consent
    title: You
    questions:
      - {type: single, id: pet, text: Pet, options: [Cat, Dog]}
      - {type: number, id: age, text: Age, minimum: young}
      - type: text
        id: name
        text: Name
        show_if: {pet: Catt, later: x, age: {at_least: 3}}
exclusions:
  failed_checks: 0
title: Again
"""


def problems(text):
    with pytest.raises(InputError) as error:
        check_uploaded("s.yaml", text.encode(), {})
    return str(error.value).splitlines()


def test_every_mistake_is_reported_at_once_with_its_line_and_a_remedy():
    assert problems(MANY_MISTAKES) == [
        "s.yaml, line 5: “titel” is not a setting here. Did you mean “title”?",
        "s.yaml, line 6: type: “infromation” is not a type. Did you mean “information”?",
        "s.yaml, line 9: id: “consent” is already used above. Choose another id.",
        "s.yaml, line 13: minimum: This has to be a number, such as 0.5.",
        "s.yaml, line 17: later: No question above is called “later”. Use one of: pet, age.",
        "s.yaml, line 17: pet: “Catt” is not an answer to “pet”. Did you mean “Cat”?",
        "s.yaml, line 19: failed_checks: Make this greater than or equal to 1.",
        "s.yaml, line 20: “title” is given twice. Remove one.",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: This has to be a set of"),
        ("title: a\n\tsteps: b", "line 2: This is not valid YAML"),
        ("title: a: b", "line 1: This is not valid YAML"),
        ("a: " + "[" * 5000, "levels of nesting"),
        ("a: &a [*a]", "levels of nesting"),
        (
            "a0: &a0 [x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)),
            "100,000 entries",
        ),
        (
            "title: Approved as IRB #14\nsteps: [{type: consent, id: a, title: a}]",
            "line 1: YAML drops everything",
        ),
        (
            "platform: {testers: [Under $25,000]}\ntitle: a\nsteps: [{type: consent, id: a, title: a}]",
            "line 1: YAML splits “Under $25,000”",
        ),
        ("#" * 1_000_001, "up to 1 MB"),
        (
            "title: a\nsteps:\n  - {type: information, id: a, title: a}",
            "line 3: Everybody has to meet a consent step",
        ),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_a_study_is_refused(text, message):
    assert message in problems(text)[0]


@pytest.mark.parametrize(
    ("steps", "settings", "message"),
    [
        ([LOANS | {"metrics": ["acuracy"]}], {}, "Did you mean “accuracy”"),
        (
            [LOANS | {"cases": 2, "metrics": ["specificity", "equal_opportunity"]}],
            {},
            "No task with these counts",
        ),
        (
            [LOANS | {"cases": 2, "metrics": ["accuracy", "sensitivity", "specificity"]}],
            {},
            "cannot be told from the rest",
        ),
        ([LOANS | {"disagreements": 9}], {}, "more than the 8 cases"),
        ([LOANS, LOANS | {"id": "again"}], {}, "one model_choice step"),
        ([CHECK | {"questions": [COLOUR]}], {}, "No question here has a right answer"),
        ([questionnaire(COLOUR | {"correct": "Green"})], {}, "“Green” is not one of the options"),
        ([questionnaire(COLOUR | {"options": ["a", "a"]})], {}, "listed twice"),
        ([questionnaire(COLOUR | {"id": "outcome"})], {}, "built-in column"),
        (
            [questionnaire(COLOUR)],
            {"groups": {"g": {"question": "colour", "merge": {"x": {"at_least": 1}}}}},
            "not a number",
        ),
        ([], {"endings": {"complete": {"url": "javascript:alert(1)"}}}, "starts with https"),
        ([], {"endings": {"complete": {"url": "https://example.org/?cc={code}"}}}, "Add a “code”"),
        ([], {"endings": {"done": {}}}, "Make this 'complete'"),
    ],
)
def test_a_design_that_cannot_work_is_refused(steps, settings, message):
    with pytest.raises(InputError, match=message):
        checked(*steps, **settings)


def test_scalars_mean_what_they_say():
    text = """
title: 1984
steps:
  - {type: consent, id: consent, title: Hello}
  - {type: questionnaire, id: q, title: Q, shuffle: yes,
     questions: [{type: single, id: a, text: A, options: [No, 18:30, 007, 1.10]}]}
"""
    step = check_uploaded("s.yaml", text.encode(), {}).definition.steps[1]
    assert step.shuffle is True
    assert list(step.questions[0].labels()) == ["No", "18:30", "007", "1.10"]


@pytest.mark.parametrize("example", EXAMPLES)
def test_a_stored_example_comes_back_equal(example):
    stored = read_study(EXAMPLES[example]).definition.model_dump_json()
    assert Definition.model_validate_json(stored).model_dump_json() == stored


def places(data):
    for key in data if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from places(data[key])


@pytest.mark.parametrize("example", EXAMPLES)
@given(
    st.integers(0), st.sampled_from([None, "", "x", -1, 1.5, [], {}, [[]], [{}], {"a": []}, True])
)
def test_no_damage_to_a_file_escapes_as_a_crash(example, where, damage):
    files = read_study(EXAMPLES[example]).files
    data = yaml.load(files["study.yaml"], yaml.CBaseLoader)
    spots = list(places(data))
    parent, key = spots[where % len(spots)]
    parent[key] = damage
    try:
        outcome = check_uploaded(
            "s.yaml", yaml.safe_dump(data, sort_keys=False).encode(), files
        ).definition.title
    except InputError as error:
        outcome = str(error)
    assert outcome == str(data["title"]).replace("True", "true") or outcome.startswith(
        "s.yaml, line "
    )
