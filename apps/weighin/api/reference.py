"""The OpenAPI document, and a page drawn from it. Neither holds any study's data.

Swagger UI and its kin need inline styles, which the content-security policy forbids.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer

from weighin.api.schema import REFUSALS
from weighin.steps.base import Json


@cache
def document() -> Json:
    generated = SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
    return dict(json.loads(OpenApiJsonRenderer().render(generated, renderer_context={})))


class Field(NamedTuple):
    name: str
    kind: str
    required: bool
    description: str


def _resolved(schema: Json) -> Json:
    """With what it refers to filled in."""
    if "$ref" in schema:
        return dict(document()["components"]["schemas"][schema["$ref"].rpartition("/")[2]])
    parts = schema.get("allOf") or schema.get("oneOf")
    return _resolved(parts[0]) | schema if parts else schema


def _kind(schema: Json) -> str:
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"] if value)
    if schema.get("type") == "array":
        return f"list of {_kind(_resolved(schema['items']))}"
    formats = {"date-time": "time", "binary": "file"}
    return formats.get(schema.get("format", "")) or str(schema.get("type", "object"))


def _field(name: str, schema: Json, required: bool, description: str = "") -> Field:
    default = schema.get("default")
    notes = [
        _kind(schema) + " or null" * schema.get("nullable", False),
        *[f"{json.dumps(default)} by default"] * (default not in (None, "")),
    ]
    return Field(name, "; ".join(notes), required, description or schema.get("description", ""))


def _fields(schema: Json, prefix: str = "") -> Iterator[Field]:
    schema = _resolved(schema)
    for name, inner in schema.get("properties", {}).items():
        field = _resolved(inner)
        yield _field(prefix + name, field, name in schema.get("required", ()))
        yield from _fields(field.get("items", {}), f"{prefix}{name}[].")


def _body(part: Json) -> list[Field]:
    return list(_fields(part.get("content", {}).get("application/json", {}).get("schema", {})))


def _described(path: str, method: str, operation: Json) -> dict[str, Any]:
    return operation | {
        "path": path,
        "method": method.upper(),
        "role": operation.get("x-role"),
        "parameters": [
            _field(
                one["name"], one["schema"], one.get("required", False), one.get("description", "")
            )
            for one in operation.get("parameters", ())
            if one["in"] == "query"
        ],
        "body": _body(operation.get("requestBody", {})),
        "answers": [
            (status, next(iter(answer.get("content", ())), ""), _body(answer))
            for status, answer in operation["responses"].items()
            if status not in REFUSALS
        ],
    }


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    groups = defaultdict(list)
    for path, operations in document()["paths"].items():
        for method, operation in operations.items():
            groups[operation["tags"][0]].append(_described(path, method, operation))
    context = {"info": document()["info"], "groups": dict(groups), "refusals": REFUSALS}
    return render(request, "api/reference.html", context)


@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())
