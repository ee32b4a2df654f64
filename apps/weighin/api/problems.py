"""Every refusal is JSON with a `detail` in words."""

from collections.abc import Iterator
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from rest_framework import serializers
from rest_framework.response import Response
from rest_framework.views import exception_handler

from weighin.errors import InputError


class ProblemSerializer(serializers.Serializer[Any]):
    detail = serializers.CharField(help_text="What is wrong, and the remedy. One line per mistake.")


def _lines(detail: Any, place: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _lines(inner, place if name == "non_field_errors" else f"{place}{name}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _lines(inner, place)
    else:
        yield f"{place}{detail}"


def as_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 1e6
        return Response({"detail": f"Apart from its files, a request can be {limit:.2g} MB."}, 413)
    if isinstance(error, serializers.ValidationError):
        error = InputError("\n".join(_lines(error.detail)))
    if isinstance(error, InputError | SuspiciousOperation):
        # The message may repeat half of a surrogate pair, which JSON allows and UTF-8 does not.
        return Response({"detail": str(error).encode(errors="replace").decode()}, 400)
    return exception_handler(error, context)
