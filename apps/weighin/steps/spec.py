"""Building blocks of the study file's schema.

Checks that span the file run only when a `Checking` context is given, that is, on a new file. A
stored version is never checked again, so a stricter release cannot lock anybody out of their data.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationError,
    ValidationInfo,
)
from pydantic_core import InitErrorDetails, PydanticCustomError

from weighin.steps.images import with_addresses
from weighin.steps.wording import Words, shipped

Place = tuple[str | int, ...]
RESERVED_NAMES = frozenset({
    "participant", "outcome", "included", "exclusion", "condition", "block", "version",
    "started_at", "finished_at", "seconds", "flags", "failed_checks", "captcha_score",
    "external_id", "submission_id", "parameters",
    "agreement", "switch", "rair", "rsr", "proxy_trust",
})  # fmt: skip


class Spec(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        defer_build=True,
    )


@dataclass
class Checking:
    """What the file has declared so far. Pydantic works through it from the top."""

    read: Callable[[str], bytes]
    """The content of a table that the file names."""
    names: set[str] = field(default_factory=set)
    questions: dict[str, Sequence[str] | None] = field(default_factory=dict)
    """Each question or factor with its values. None where a range has to be used instead."""
    ratings: set[str] = field(default_factory=set)
    """The questions that are rows of a Likert grid."""
    factors: dict[str, list[str]] = field(default_factory=dict)
    step_types: list[str] = field(default_factory=list)
    step_ids: list[str] = field(default_factory=list)
    words: Words = field(default_factory=lambda: shipped("en"))
    labelling: Any = None
    """The labelling step, once it has been found valid."""


def checking(info: ValidationInfo) -> Checking | None:
    return info.context if isinstance(info.context, Checking) else None


def report(problems: Iterable[tuple[Place, str]]) -> None:
    """Raise several problems at once, each at its own place below the current one."""
    details = [
        InitErrorDetails(
            type=PydanticCustomError("problem", "{text}", {"text": text}), loc=place, input=None
        )
        for place, text in problems
    ]
    if details:
        raise ValidationError.from_exception_data("study", details)


def _claim(name: str, info: ValidationInfo) -> str:
    if context := checking(info):
        if name in RESERVED_NAMES:
            raise ValueError(f"“{name}” is the name of a built-in column. Choose another.")
        if name in context.names:
            raise ValueError(f"“{name}” is already used above. Choose another id.")
        context.names.add(name)
    return name


def _find_images(text: str, info: ValidationInfo) -> str:
    context = checking(info)
    return with_addresses(text, context.read) if context else text


def as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]*$", max_length=60)]
UniqueName = Annotated[Name, AfterValidator(_claim)]
Line = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=1000),
    # Browsers rewrite line breaks in posted values, so a value must have none.
    AfterValidator(lambda text: " ".join(text.split())),
]
Lines = Annotated[list[Line], BeforeValidator(as_list)]
Markdown = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=50_000), AfterValidator(_find_images)
]
