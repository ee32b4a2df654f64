"""A study file loads or is explained, and one that loads can be run."""

from copy import deepcopy

import pytest
import yaml
from django.db import transaction
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.studies import (
    ADVISED,
    CHECK,
    COLOUR,
    LABELLING,
    LOANS,
    exported,
    questionnaire,
    study_text,
)
from weighin.errors import InputError
from weighin.fieldwork.versions import load_study
from weighin.rehearsal.simulation import rehearse
from weighin.studies.definition import Definition
from weighin.studies.files import check_uploaded

TABLES = {"texts.csv": b"text,truth,prediction,highlights\nNever again,bad,good,never"}
ROWS = [{"id": "calm", "text": "Calm"}, {"id": "tense", "text": "Tense", "correct": [1]}]
SURVEY = questionnaire(
    COLOUR | {"id": "hue", "type": "multiple", "shuffle": True},
    {
        "type": "number",
        "id": "age",
        "text": "Age?",
        "minimum": 18,
        "maximum": 99,
        "decimals": False,
    },
    {"type": "text", "id": "why", "text": "Why?", "max_length": 9, "show_if": {"hue": "Red"}},
    {"type": "likert", "id": "mood", "text": "Mood?", "points": ["No", "Yes"], "rows": ROWS},
    screen_out_if={"age": {"at_least": 98}},
)
SOURCES = [
    study_text(
        SURVEY,
        CHECK | {"attempts": 2},
        places=50,
        minutes=5,
        timeout_minutes=60,
        factors={"frame": ["gain", "loss"]},
        quotas={"young": {"who": {"age": {"at_most": 30}}, "places": 5}},
        groups={"band": {"question": "age", "merge": {"young": {"at_most": 30}}}},
        scales={"ease": {"title": "Ease", "items": ["calm", "tense"], "reversed": ["tense"]}},
        demographics=["age"],
        exclusions={"contradictions": [{"hue": "Red", "calm": 1}], "failed_checks": 1},
    ),
    study_text(LABELLING, ADVISED, LOANS | {"repeats": 1, "disagreements": 2}),
]
ODD = [
    *("0", "1", "2", "-1", "0.5", "1e308", "-1e308", "1e-320", "9" * 30, "nan", "٣", "true", ""),
    *("age", "hue", "calm", "consent", "participant", "frame", "text", "multiple", "likert"),
    *(
        "Red",
        "=1+1",
        "a\nb",
        "😀",
        "x" * 300,
        "{id}",
        "![a](b.png)",
        "..",
        "study.yaml",
        "\0",
        "\ud800",
    ),
]
VALUES = st.recursive(
    st.sampled_from([None, *ODD]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["type", "id", "label", *ODD]), inner, max_size=2)
    ),
    max_leaves=3,
)


def entries(data):
    for key, value in data.items() if isinstance(data, dict) else enumerate(data):
        yield data, key
        if isinstance(value, dict | list):
            yield from entries(value)


PARSED = [yaml.safe_load(source) for source in SOURCES]


@st.composite
def restructured(draw):
    data = deepcopy(draw(st.sampled_from(PARSED)))
    parent, key = draw(st.sampled_from(list(entries(data))))
    if draw(st.integers(0, 5)):
        parent[key] = draw(st.sampled_from(ODD) | VALUES)
    else:
        del parent[key]
    return yaml.safe_dump(data, sort_keys=False).encode()


@st.composite
def mistyped(draw):
    source = draw(st.sampled_from(SOURCES)).encode()
    at, cut = draw(st.integers(0, len(source))), draw(st.integers(0, 3))
    marks = [b"&a ", b"*a", b"!!set ", b"? ", b"\n", b"\t", b"---\n", b'"\\U99999999"', b"[", b": "]
    return source[:at] + draw(st.sampled_from(marks) | st.binary(max_size=3)) + source[at + cut :]


@st.composite
def generated(draw):
    low, high = sorted(draw(st.tuples(*[st.integers(-99, 99) | st.floats(-1e16, 1e16)] * 2)))
    number = {
        "type": "number",
        "id": "amount",
        "text": "How much?",
        "decimals": draw(st.booleans()),
    }
    number |= draw(
        st.sampled_from([{"minimum": low}, {"maximum": high}, {"minimum": low, "maximum": high}])
    )
    options = st.lists(st.sampled_from(ODD[:-2]) | st.text(max_size=3), min_size=2, max_size=3)
    choice = COLOUR | {"options": draw(options), "optional": draw(st.booleans())}
    return study_text(questionnaire(number, choice, shuffle=draw(st.booleans()))).encode()


def run_through(files):
    with transaction.atomic():
        study = load_study("fuzzed", files)
        study.version.refresh_from_db()
        stored = Definition.model_validate_json(files.definition.model_dump_json())
        assert stored.model_dump() == files.definition.model_dump()
        assert len(exported(rehearse(study, 3), everyone=True)["participants.csv"]) == 3
        transaction.set_rollback(True)


@pytest.mark.django_db
@pytest.mark.parametrize("source", SOURCES, ids=["questions", "tasks"])
def test_the_studies_to_be_mutated_are_valid(source):
    run_through(check_uploaded("study.yaml", source.encode(), TABLES))


@pytest.mark.django_db
@settings(max_examples=100)
@given(restructured() | mistyped() | generated())
@example(b'title: "\\U99999999"')
@example(b'"\\0": a')
def test_a_study_file_is_explained_or_can_be_rehearsed_and_exported(source):
    files, message = None, ""
    try:
        files = check_uploaded("study.yaml", source, TABLES)
    except InputError as error:
        message = str(error)
    if files:
        run_through(files)
    else:
        assert message.encode().startswith(b"study.yaml")
