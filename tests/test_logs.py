import logging

import pytest
from django.db import OperationalError


@pytest.mark.parametrize(
    ("message", "logged"),
    [
        ("Bad: /p/secret/withdraw/", "Bad: /p/…/withdraw/"),
        ("Bad: /join/se-cr_et/", "Bad: /join/…/"),
        ("GET /s/demo/?PROLIFIC_PID=secret&pass=secret failed", "GET /s/demo/?… failed"),
        ("Nobody is 5f3c2a9be1d04c0012ab34cd", "Nobody is …"),
        (
            'invalid input syntax for type integer: "secret"',
            'invalid input syntax for type integer: "…"',
        ),
        ("duplicate\nDETAIL:  Key (external_id)=(secret) exists", "duplicate\nDETAIL:…"),
        ("Job 12 waits. Is the broker running? It is 100% down", None),
    ],
)
def test_any_loggers_messages_lose_what_is_private(caplog, message, logged):
    logging.getLogger("some.library").error("%s", message)
    assert caplog.messages == [logged or message]


def test_a_traceback_keeps_its_places_and_only_harmless_messages(caplog):
    pid = "AnyTextAtAll"
    try:
        try:
            raise OperationalError(f"disk is full\nwhile storing {pid}")
        except OperationalError as error:
            raise KeyError(pid) from error
    except KeyError as error:
        logging.getLogger("some.library").exception("Task raised %r", error)
    assert pid not in caplog.text
    for kept in ("OperationalError: disk is full", "raise KeyError(pid) from error", __file__):
        assert kept in caplog.text
