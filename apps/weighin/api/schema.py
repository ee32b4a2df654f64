"""Adds to the OpenAPI document what all routes share."""

import inspect
import re
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import is_list_serializer

from weighin.api.problems import ProblemSerializer

REFUSALS = {
    "400": "The request cannot be used.",
    "401": "No valid token.",
    "403": "Your role does not allow it.",
    "404": "It does not exist, or you are not on its team.",
    "429": "Too many requests. Wait for `Retry-After` seconds.",
}
PATH_PARAMETERS = {
    "slug": "The study's name.",
    "digest": "The version's whole digest.",
    "number": "The participant's number.",
    "key": "The platform's key in the study file.",
    "listing": "Which list.",
    "job_id": "The job's `id`.",
    "name": "The file's name.",
}


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "weighin.api.authentication.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From the Account page."}


class Schema(AutoSchema):
    def get_tags(self) -> list[str]:
        return [type(self.view).__module__.rpartition(".")[2]]

    def get_operation_id(self) -> str:
        return re.sub(r"\W+", "_", str(self.get_summary()).lower())

    def get_description(self) -> str:  # type: ignore[override]
        return " ".join(str(inspect.getdoc(getattr(self.view, self.method.lower()))).split())

    def _is_list_view(self, serializer: Any = None) -> bool:
        return is_list_serializer(serializer or self.get_response_serializers())

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        assert operation is not None
        problem = self.resolve_serializer(ProblemSerializer, "response").ref
        for status, meaning in REFUSALS.items():
            content = {"application/json": {"schema": problem}}
            operation["responses"][status] = {"description": meaning, "content": content}
        for parameter in operation.get("parameters", ()):
            if parameter["in"] == "path":
                parameter["description"] = PATH_PARAMETERS[parameter["name"]]
        if role := getattr(self.view, "roles", {}).get(self.method):
            operation["x-role"] = role.label.lower()
        return operation
