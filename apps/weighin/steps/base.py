"""What every kind of step provides, and what it is given."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from random import Random
from typing import Any, ClassVar, Literal, NamedTuple, get_args

from pydantic import ValidationInfo, model_validator

from weighin.steps.rules import Rule, holds
from weighin.steps.spec import Line, Markdown, Spec, UniqueName, checking
from weighin.steps.wording import Phrase, Words

Json = dict[str, Any]
Form = Mapping[str, Sequence[str]]
Ending = Literal[
    "complete", "no_consent", "screened_out", "over_quota", "barred", "failed_check", "full",
    "withdrawn",
]  # fmt: skip
ENDINGS: dict[Ending, str] = {
    "complete": "Complete",
    "no_consent": "No consent",
    "screened_out": "Screened out",
    "over_quota": "Over quota",
    "barred": "Took an earlier study",
    "failed_check": "Failed check",
    "full": "Study was full",
    "withdrawn": "Withdrawn",
}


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
    words: Words
    earlier: Callable[[str], Sequence[Recorded]] = lambda step: ()
    """Their answers so far to one step. May query the database."""
    posted: Form = field(default_factory=dict)
    """The form, when this visit is an answer."""
    asks_everything: bool = False
    """For a researcher's preview, which shows questions whatever their `show_if`."""

    def random(self, *purpose: object) -> Random:
        return Random(":".join(map(str, (self.seed, *purpose))))


@dataclass(frozen=True)
class Reply:
    values: Json = field(default_factory=dict)
    doubts: Sequence[Doubt] = ()
    ending: Ending | None = None


class RejectedError(Exception):
    """The form cannot be accepted. `messages` tell the participant what to do, by field."""

    def __init__(self, messages: dict[str, Phrase]) -> None:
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
    attitudes: Mapping[str, float] = field(default_factory=dict)
    """Planted for some rating items, as a share of the scale above its middle."""
    following: float | None = None
    """A planted chance of taking advice against their own label. With it they form no impressions."""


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
            context.step_ids.append(str(data.get("id")))
            if cls.once and context.step_types.count(data["type"]) > 1:
                raise ValueError(f"A study can have one {data['type']} step. Remove this one.")
            return cls.default_words(context.words) | data
        return data

    @classmethod
    def default_words(cls, words: Words) -> Json:
        """Defaults in the study's language: `consent_agree` is the one for a consent's `agree`."""
        (kind,) = get_args(cls.model_fields["type"].annotation)
        keys = {
            name: f"{kind}_{name}" for name in cls.model_fields.keys() - Step.model_fields.keys()
        }
        return {name: words[key] for name, key in keys.items() if key in words}

    def link(self, steps: Sequence["Step"]) -> None:
        """Called once with the whole study's steps, for a step that builds on another."""

    def page_count(self) -> int:
        return 1

    def block_count(self) -> int:
        """How many alternative sets of items there are, to be balanced within each condition."""
        return 1

    def block_with_page(self, page: int, seed: int) -> int:
        """Some block in which this page exists, for a preview."""
        return 0

    def endings(self) -> list[Ending]:
        """The ways in which this step can end the study early."""
        return []

    def straight_lined(self, answers: Sequence[Json]) -> bool:
        """Whether one person's answers to this step's pages are suspiciously all alike."""
        return False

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

    def as_form(self, values: Json) -> Form:
        """The form that would give these values, for showing an answered page again."""
        return {
            name: list(map(str, value if isinstance(value, list) else [value]))
            for name, value in values.items()
            if value is not None
        }

    def describe(self, values: Json) -> list[tuple[str, str]]:
        """What was asked and what was answered, in words."""
        columns = {column.name: column for column in self.columns()}
        described = []
        for name, given in Step.as_form(self, values).items():
            column = columns.get(name, Column(name, getattr(self, "question", name), "text"))
            described.append(
                (column.wording, ", ".join(column.codes.get(one, one) for one in given))
            )
        return described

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


def same_words(first: str, second: str) -> bool:
    """Alike but for a typing error."""
    one, other = first.casefold().split(), second.casefold().split()
    return len(one) == len(other) and all(
        SequenceMatcher(None, left, right).ratio() >= 0.8 and abs(len(left) - len(right)) <= 1
        for left, right in zip(one, other, strict=True)
    )


def all_alike(answers: Sequence[object], at_least: int) -> bool:
    return len(answers) >= at_least and len(set(answers)) == 1


def posted(form: Form, name: str) -> str:
    return next(iter(form.get(name, ())), "").strip()
