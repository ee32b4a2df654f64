"""Keeps participants' tokens, platform ids and keys out of every log."""

import logging
import logging.config
import re
import traceback
from collections.abc import Iterator
from typing import Any

from django.db import InterfaceError, OperationalError

_PRIVATE = re.compile(
    r"""
    (?: (?<=/p/) | (?<=/join/) ) [^/\s]+    # a token in an address
    | (?<=\S\?) \S+                         # a query, with its platform ids and keys
    | \b [0-9a-f]{24,} \b                   # a token or a Prolific id on its own
    | (?<=:\ ") .* (?=")                    # a value that PostgreSQL quotes
    | (?<=DETAIL:) .*
    """,
    re.VERBOSE,
)
# These speak of the code or of a server. Any other may quote an id, and an id can be any text.
_SAFE_TO_QUOTE = (
    AttributeError,
    ConnectionError,
    ImportError,
    InterfaceError,
    NameError,
    OperationalError,
    TimeoutError,
)


def _with_causes(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _summary(error: BaseException) -> str:
    name, first_line = type(error).__name__, str(error).partition("\n")[0]
    if isinstance(error, _SAFE_TO_QUOTE):
        return f"{name}: {_PRIVATE.sub('…', first_line)}"
    if isinstance(error, OSError) and error.strerror:
        return f"{name}: {error.strerror}"
    return f"{name} (its message is withheld)"


def _traceback(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    return f"Traceback (most recent call last):\n{frames}{_summary(error)}"


def discreet_record(*args: Any, **kwargs: Any) -> logging.LogRecord:
    record = logging.LogRecord(*args, **kwargs)
    try:
        message = record.getMessage()
    except (TypeError, ValueError, KeyError):
        message = str(record.msg)
    if record.exc_info:
        errors = list(_with_causes(record.exc_info[1]))
        for error in errors:
            # Celery repeats the error in its message.
            message = message.replace(repr(error), _summary(error))
        record.exc_text = "\nwhich led to\n".join(map(_traceback, reversed(errors)))
    record.msg, record.args, record.exc_info = _PRIVATE.sub("…", message), (), None
    return record


def configure(options: dict[str, Any]) -> None:
    # Not a filter on our handler, because Celery and the web server bring their own.
    logging.setLogRecordFactory(discreet_record)
    logging.config.dictConfig(options)
