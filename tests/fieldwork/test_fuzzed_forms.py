"""Whatever a participant's browser sends, the server stays up and stores only valid answers."""

from urllib.parse import quote

import pytest
from django.db import transaction
from django.test import Client
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.studies import (
    ADVISED,
    CHECK,
    COLOUR,
    INFORMATION,
    LABELLING,
    LOANS,
    exported,
    open_study,
    questionnaire,
)
from tests.support.visitor import Visitor, arrive
from weighin.fieldwork import arrival
from weighin.fieldwork.links import SOURCE_PARAMETER, preview_key
from weighin.fieldwork.models import Answer

pytestmark = pytest.mark.django_db
ROWS = [{"id": "calm", "text": "Calm"}]
SURVEY = questionnaire(
    COLOUR | {"id": "hues", "type": "multiple"},
    {"type": "number", "id": "age", "text": "Age?", "minimum": 1, "maximum": 99},
    {"type": "number", "id": "share", "text": "Share?", "decimals": True, "maximum": 9},
    {"type": "text", "id": "why", "text": "Why?", "max_length": 20},
    {"type": "likert", "id": "mood", "text": "Mood?", "points": ["No", "Yes"], "rows": ROWS},
)
ADAPTIVE = LOANS | {"design": "adaptive", "tasks": 2, "random_tasks": 0, "cases": 4}
TABLES = {"texts.csv": b"text,truth,prediction,highlights\nNever again,bad,good,never"}
VALID = {
    "consent": lambda value: value in ("yes", "no", True, False),
    "hues": lambda value: value in (["Red"], ["Blue"], ["Red", "Blue"]),
    "age": lambda value: type(value) is int and 1 <= value <= 99,
    "share": lambda value: -1e15 < value <= 9,
    "why": lambda value: 0 < len(value) <= 20 and b"\0" not in value.encode(),
    "calm": lambda value: value in (1, 2),
    "colour": lambda value: value in ("Red", "Blue"),
    "check": lambda value: value in (0, 1),
    "choice": lambda value: value in (1, 2),
    "label": lambda value: value in ("good", "bad"),
}
ODD = [
    *(
        "",
        " ",
        "\0",
        "1\0",
        "a\0b",
        "\ud800",
        "\udfff1",
        "²",
        "٣",
        "１",
        "-1",
        "0",
        "1",
        "2",
        "1e9",
    ),
    *("nan", "inf", "1_0", "1,5", "9" * 5000, "x" * 100_000, "Red", "yes", "a\r\nb", "{{%x%}}"),
    *("é" * 200, "a?b=\0", "a:b:c", "e30=", "W10=", "3999", "<b>"),
]
VALUES = st.sampled_from(ODD) | st.text(max_size=5)
HIDDEN = ["_page", "_pick", "_away", "_pasted", "_ticket", "_version", "_id", "altcha", "\0"]
QUERY = [
    "PROLIFIC_PID",
    "SESSION_ID",
    "STUDY_ID",
    "preview",
    "pass",
    "new",
    "saved",
    SOURCE_PARAMETER,
]
CHARSETS = ["utf-8", "utf-8", "utf-8", "utf-7"]


def encoded(pairs, charset="utf-8"):
    return "&".join(
        "=".join(quote(part.encode(charset, "surrogatepass")) for part in pair) for pair in pairs
    )


def post(url, pairs, charset="utf-8", multipart=False):
    if not multipart:
        return Client().generic("POST", url, encoded(pairs), "application/x-www-form-urlencoded")
    parts = (
        f'--cut\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n'.encode()
        + value.encode(charset, "surrogatepass")
        + b"\r\n"
        for name, value in pairs
    )
    kind = f"multipart/form-data; boundary=cut; charset={charset}"
    return Client().generic("POST", url, b"".join(parts) + b"--cut--", kind)


def test_any_post_is_refused_or_stores_a_valid_answer():
    steps = SURVEY, CHECK, ADAPTIVE, LABELLING, ADVISED
    study = open_study(*steps, tables=TABLES, captcha={"kind": "altcha"})
    pages = [arrive(f"p{place}").advance(place) for place in range(len(study.definition.pages))]

    @settings(max_examples=300)
    @given(st.sampled_from([pages[0], pages[1], *pages]), st.data())
    def check(page, data):
        fields = page.hidden | page.any_answers()
        names = st.sampled_from(list(fields)) | st.sampled_from(HIDDEN)
        odd = data.draw(st.lists(st.tuples(names, VALUES), min_size=1, max_size=2))
        pairs = data.draw(st.sampled_from([[*odd, *fields.items()], [*fields.items(), *odd]]))
        query = data.draw(st.lists(st.tuples(st.sampled_from(QUERY), VALUES), max_size=2))
        charset, multipart = data.draw(st.tuples(st.sampled_from(CHARSETS), st.booleans()))
        url = f"{page.action}{'&' if '?' in page.action else '?'}{encoded(query, charset)}"
        with transaction.atomic():
            response = post(url, pairs, charset, multipart)
            assert response.status_code in (200, 303, 400, 404)
            if response.status_code == 303:
                assert Client().get(response["Location"]).status_code == 200
                for values, seconds in Answer.objects.values_list("given", "seconds"):
                    assert all(VALID[name](value) for name, value in values.items())
                    assert seconds is None or 0 <= seconds < 3600
                assert exported(study, everyone=True, with_ids=True)["participants.csv"]
            transaction.set_rollback(True)

    check()


@pytest.mark.parametrize("multipart", [False, True])
@pytest.mark.parametrize(
    "extra", [[("a", "x" * 3_000_000)], [("a", "1")] * 3000], ids=["size", "fields"]
)
def test_an_oversized_post_stores_nothing(extra, multipart):
    open_study(INFORMATION)
    page = arrive().advance(1)
    response = post(page.action, [*page.hidden.items(), *extra], multipart=multipart)
    assert response.status_code in (400, 413)
    assert Answer.objects.count() == 1


@pytest.mark.parametrize("name", ["_shown", "age", "why"])
def test_a_declared_charset_cannot_bring_in_a_lone_surrogate(name):
    open_study(SURVEY)
    page = arrive().advance(1)
    fields = page.hidden | page.any_answers() | {name: "\ud800"}
    response = post(f"{page.action}?a=%2B2AA-", fields.items(), "utf-7", multipart=True)
    assert response.status_code in (200, 303)
    assert post("/s/demo/?preview=%2B2AA-", [], "utf-7", multipart=True).status_code == 200


def test_a_flood_of_previews_is_refused_while_participants_get_in(monkeypatch):
    monkeypatch.setattr(arrival, "MAX_TEST_RUNS_A_MINUTE", 2)
    link = f"/s/demo/?preview={preview_key(open_study(INFORMATION))}"
    assert [Visitor(link).submit(consent="yes").status for _ in range(3)] == [200, 200, 429]
    assert arrive().submit(consent="yes").status == 200
