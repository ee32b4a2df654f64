"""Building blocks of the study file's schema.

Checks that span the file run only when a `Checking` context is given, that is, on a new file. A
stored version is never checked again, so a stricter release cannot lock anybody out of their data.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Annotated, Any

from markdown_it import MarkdownIt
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

from weighin.errors import suggest
from weighin.steps.images import with_addresses
from weighin.steps.wording import Words, shipped

Place = tuple[str | int, ...]
MAX_NAMES = 5000
MAX_IMAGES = 1000
MAX_PROBLEMS = 100
MAX_SUGGESTIONS = 30
MAX_LINKED_LENGTH = 1_000_000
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
    scores: int = 0
    images: int = 0
    suggestions: int = 0

    def suggest(self, word: str, known: Iterable[str]) -> str:
        """Only for the first mistakes, since each one searches all the known words."""
        self.suggestions += 1
        return suggest(word, known) if self.suggestions <= MAX_SUGGESTIONS else "Correct it."

    def read_image(self, name: str) -> bytes:
        self.images += 1
        if self.images > MAX_IMAGES:
            raise ValueError(f"The study shows over {MAX_IMAGES:,} images. Remove some.")
        return self.read(name)


def checking(info: ValidationInfo) -> Checking | None:
    return info.context if isinstance(info.context, Checking) else None


def report(problems: Iterable[tuple[Place, str]]) -> None:
    """Raise several problems at once, each at its own place below the current one."""
    details = [
        InitErrorDetails(
            type=PydanticCustomError("problem", "{text}", {"text": text}), loc=place, input=None
        )
        for place, text in islice(problems, MAX_PROBLEMS)
    ]
    if details:
        raise ValidationError.from_exception_data("study", details)


def _claim(name: str, info: ValidationInfo) -> str:
    if context := checking(info):
        if name in RESERVED_NAMES:
            raise ValueError(f"“{name}” is the name of a built-in column. Choose another.")
        if name in context.names:
            raise ValueError(f"“{name}” is already used above. Choose another id.")
        if len(context.names) >= MAX_NAMES:
            raise ValueError(f"The study has over {MAX_NAMES:,} ids. Split it.")
        context.names.add(name)
    return name


def _find_images(text: str, info: ValidationInfo) -> str:
    context = checking(info)
    return with_addresses(text, context.read_image) if context else text


def _bounded_links(text: str, info: ValidationInfo) -> str:
    """Every use of a link that is defined apart repeats its address on the page."""
    if checking(info) and "]:" in text:
        found: dict[str, Any] = {}
        MarkdownIt("commonmark", {"html": False}).disable("inline").parse(text, found)
        links = found.get("references", {}).values()
        longest = max((len(link["href"] + link["title"]) for link in links), default=0)
        if longest * text.count("[") > MAX_LINKED_LENGTH:
            raise ValueError("This text repeats a long link too often. Shorten its address.")
    return text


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
    str,
    StringConstraints(strip_whitespace=True, max_length=50_000),
    AfterValidator(_bounded_links),
    AfterValidator(_find_images),
]
