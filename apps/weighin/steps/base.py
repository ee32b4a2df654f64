"""What every kind of step provides, and what it is given."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, ClassVar, Literal, NamedTuple

from pydantic import ValidationInfo, model_validator

from weighin.steps.rules import Rule, holds
from weighin.steps.spec import Line, Markdown, Spec, UniqueName, checking

Json = dict[str, Any]
Form = Mapping[str, Sequence[str]]
Ending = Literal["complete", "no_consent", "screened_out", "failed_check", "full", "withdrawn"]


class Recorded(NamedTuple):
    """One answered page."""

    step: str
    page: int
    shown: Json
    values: Json


class Doubt(NamedTuple):
    """A flag to be recorded."""

    name: str
    detail: str = ""


@dataclass(frozen=True)
class Visit:
    """One participant on one page of a step."""

    seed: int
    page: int
    levels: Mapping[str, str]
    block: int
    known: Callable[[], Json]
    """Their answers to questions so far, and their level of each factor. May query the database."""

    def random(self, *purpose: object) -> Random:
        return Random(":".join(map(str, (self.seed, *purpose))))


@dataclass(frozen=True)
class Reply:
    values: Json = field(default_factory=dict)
    doubts: Sequence[Doubt] = ()
    ending: Ending | None = None


class RejectedError(Exception):
    """The form cannot be accepted. `messages` tell the participant what to do, by field."""

    def __init__(self, messages: dict[str, str]) -> None:
        super().__init__(messages)
        self.messages = messages


@dataclass(frozen=True)
class Persona:
    """A simulated participant's character."""

    random: Random
    attentive: bool = True
    segment: int = 0
    utilities: Mapping[str, float] = field(default_factory=dict)
    reversed: Collection[str] = ()
    """Rating items on which someone who is pleased answers low."""
    impressions: list[int] = field(default_factory=list)
    """1 for each time that a system agreed with them, and -1 for each time that it did not."""


class Column(NamedTuple):
    name: str
    wording: str
    type: Literal["text", "integer", "number", "time", "category", "list"]
    codes: Mapping[str, str] = {}


CONDITION = Column("condition", "Their level of each factor, joined by hyphens", "category")


class TrialTable(NamedTuple):
    """An exported table. The exporter puts `participant` before these columns."""

    name: str
    columns: Sequence[Column]


class Step(Spec):
    """A step yields pages. Nothing in it touches the database or the request."""

    template: ClassVar[str]
    once: ClassVar[bool] = False
    """Whether a study may have only one step of this type."""

    type: str
    id: UniqueName
    """Names the step in exports. Lower-case letters, digits and underscores."""
    title: Line
    """The page's heading."""
    text: Markdown = ""
    """Markdown, shown under the heading."""
    show_if: Rule | None = None
    """Skip the step unless this rule holds."""

    @model_validator(mode="before")
    @classmethod
    def _count(cls, data: Any, info: ValidationInfo) -> Any:
        if (context := checking(info)) and isinstance(data, dict):
            context.step_types.append(data["type"])
            if cls.once and context.step_types.count(data["type"]) > 1:
                raise ValueError(f"A study can have one {data['type']} step. Remove this one.")
        return data

    def link(self, steps: Sequence["Step"]) -> None:
        """Called once with the whole study's steps, for a step that builds on another."""

    def page_count(self) -> int:
        return 1

    def block_count(self) -> int:
        """How many alternative sets of items there are, to be balanced within each condition."""
        return 1

    def applies(self, visit: Visit) -> bool:
        return self.show_if is None or holds(self.show_if, visit.known())

    def show(self, visit: Visit) -> Json:
        """Whatever varies between participants. It is stored with the answer."""
        return {}

    def context(self, visit: Visit, shown: Json, form: Form, errors: Mapping[str, str]) -> Json:
        """The template's variables. `form` holds what was typed into a rejected form."""
        return {}

    def read(self, visit: Visit, shown: Json, form: Form) -> Reply:
        """Raises `RejectedError`."""
        return Reply()

    def simulate(self, visit: Visit, shown: Json, persona: Persona) -> Form:
        return {}

    def columns(self) -> list[Column]:
        """The keys of `Reply.values` that rules can use and `participants.csv` shows."""
        return []

    def trial_tables(self) -> list[TrialTable]:
        return []

    def reads(self) -> tuple[str, ...]:
        """The steps whose answers `trial_rows` needs."""
        return (self.id,)

    def trial_rows(
        self, table: str, answers: Sequence[Recorded], condition: str
    ) -> Iterator[Sequence[object]]:
        """One participant's rows, from their answers to those steps."""
        return iter(())

    def conflict(self, earlier: "Step") -> str | None:
        """Why answers to an earlier version's step of this type cannot be pooled with ours."""
        return None


def posted(form: Form, name: str) -> str:
    return next(iter(form.get(name, ())), "").strip()
