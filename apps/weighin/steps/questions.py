"""The kinds of question that questionnaires and checks ask."""

import re
from collections.abc import Mapping, Sequence
from random import Random
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidationInfo,
    field_validator,
    model_validator,
)

from weighin.errors import suggest
from weighin.science.tasks import shuffled
from weighin.steps.base import Column, Form, Json, Persona, RejectedError, posted
from weighin.steps.rules import Rule
from weighin.steps.spec import Line, Lines, Spec, UniqueName, checking, report
from weighin.steps.wording import Phrase

LARGEST_LIMIT = 1e14
LIMIT_DECIMALS = 6


class Question(Spec):
    """What all questions share."""

    type: str
    id: UniqueName
    """The question's column in `participants.csv`, and its name in rules."""
    text: Line
    hint: Line | None = None
    """Smaller text under the question."""
    optional: bool = False
    show_if: Rule | None = None
    """Ask only if this rule holds. It may name a question higher on the same page."""
    fixed: bool = False
    """Keep this question in place when the page is shuffled."""

    @model_validator(mode="wrap")
    @classmethod
    def _declare(
        cls, data: Any, handler: ModelWrapValidatorHandler[Any], info: ValidationInfo
    ) -> Any:
        """Make the question known to later rules even if it has mistakes, so none is told twice."""
        context = checking(info)
        if context is None or not isinstance(data, dict):
            return handler(data)
        try:
            question = handler(data)
        except ValueError:
            rows = data.get("rows")
            for part in (data, *(rows if isinstance(rows, list) else ())):
                if isinstance(part, dict):
                    numeric = data.get("type") == "number"
                    context.questions.setdefault(str(part.get("id")), None if numeric else [])
            raise
        for column in question.columns():
            context.questions[column.name] = list(column.codes) or None
        return question

    def columns(self) -> list[Column]:
        raise NotImplementedError

    def order(self, random: Random) -> list[str]:
        """Option values or row ids, as this participant sees them."""
        return []

    def context(self, order: Sequence[str], form: Form, errors: Mapping[str, str]) -> Json:
        return {"typed": next(iter(form.get(self.id, ())), "")}

    def read(self, form: Form) -> Json:
        raise NotImplementedError

    def wrong(self, values: Json) -> list[str]:
        """Ids of the checks in this question that these values fail."""
        return []

    def simulate(self, persona: Persona) -> Form:
        raise NotImplementedError

    def reject(self, key: str, **values: object) -> RejectedError:
        return RejectedError({self.id: Phrase(key, values)})


def shuffle_around_fixed(items: Sequence[str], fixed: Sequence[bool], random: Random) -> list[str]:
    loose = iter(
        shuffled([item for item, held in zip(items, fixed, strict=True) if not held], random)
    )
    return [item if held else next(loose) for item, held in zip(items, fixed, strict=True)]


class Option(Spec):
    """An answer to choose. Plain text is short for an option whose value is its label."""

    model_config = ConfigDict(json_schema_extra={"short": "label", "implied": ["value"]})

    value: Line
    """What is stored and exported."""
    label: Line
    fixed: bool = False
    """Keep this option in place when the options are shuffled."""

    @model_validator(mode="before")
    @classmethod
    def _from_label(cls, data: Any) -> Any:
        if isinstance(data, str):
            data = {"label": data}
        return (
            {"value": data["label"], **data} if isinstance(data, dict) and "label" in data else data
        )


class Choice(Question):
    """Choose one option (`single`) or several (`multiple`)."""

    type: Literal["single", "multiple"]
    options: Annotated[list[Option], Field(min_length=2, max_length=300)]
    shuffle: bool = False
    correct: Lines = []
    """Makes the question a check. `single` passes with any of these, `multiple` with exactly these."""

    @field_validator("options")
    @classmethod
    def _distinct(cls, options: list[Option]) -> list[Option]:
        values = [option.value for option in options]
        report(
            ((place,), f"“{value}” is listed twice. Remove one.")
            for place, value in enumerate(values)
            if value in values[:place]
        )
        return options

    @field_validator("correct")
    @classmethod
    def _among_options(cls, correct: list[str], info: ValidationInfo) -> list[str]:
        values = [option.value for option in info.data.get("options", ())]
        hint = context.suggest if (context := checking(info)) else suggest
        report(
            ((), f"“{value}” is not one of the options. {hint(value, values)}")
            for value in correct
            if values and value not in values
        )
        return correct

    def labels(self) -> dict[str, str]:
        return {option.value: option.label for option in self.options}

    def columns(self) -> list[Column]:
        kind: Literal["category", "list"] = "category" if self.type == "single" else "list"
        return [Column(self.id, self.text, kind, self.labels())]

    def order(self, random: Random) -> list[str]:
        fixed = [option.fixed or not self.shuffle for option in self.options]
        return shuffle_around_fixed(list(self.labels()), fixed, random)

    def context(self, order: Sequence[str], form: Form, errors: Mapping[str, str]) -> Json:
        labels, picked = self.labels(), form.get(self.id, ())
        return {"options": [(value, labels[value], value in picked) for value in order]}

    def read(self, form: Form) -> Json:
        given = set(form.get(self.id, ())) - {""}
        picked = [value for value in self.labels() if value in given]
        single = self.type == "single"
        if (
            len(picked) < len(given)
            or (single and len(picked) > 1)
            or not (picked or self.optional)
        ):
            raise self.reject("select_one" if single else "select_some")
        return {self.id: next(iter(picked), None) if single else picked}

    def wrong(self, values: Json) -> list[str]:
        answer = values[self.id]
        right = answer in self.correct if self.type == "single" else {*answer} == {*self.correct}
        return [self.id] if self.correct and not right else []

    def simulate(self, persona: Persona) -> Form:
        values = list(self.labels())
        if self.correct:
            others = [value for value in values if value not in self.correct] or values
            right = self.correct[:1] if self.type == "single" else self.correct
            return {self.id: right if persona.attentive else [persona.random.choice(others)]}
        # Some segments favour one option, so that a rehearsal's lift table has something to find.
        leaning = Random(f"{persona.segment}:{self.id}")
        favourite = leaning.choice(values) if leaning.random() < 0.1 else None
        weights = [2 * len(values) if value == favourite else 1 for value in values]
        count = 1 if self.type == "single" else 2
        return {self.id: persona.random.choices(values, weights, k=count)}


class Number(Question):
    """Type a number."""

    type: Literal["number"]
    minimum: float | None = None
    maximum: float | None = None
    decimals: bool = False
    """Allow fractions, with a point or a comma."""

    @field_validator("maximum")
    @classmethod
    def _above_minimum(cls, maximum: float | None, info: ValidationInfo) -> float | None:
        minimum = info.data.get("minimum")
        if maximum is not None and minimum is not None and maximum < minimum:
            raise ValueError("The maximum is below the minimum. Swap them.")
        return maximum

    @model_validator(mode="after")
    def _limits_can_be_typed(self, info: ValidationInfo) -> Self:
        """Otherwise there may be no answer that gets anybody past the page."""
        places = LIMIT_DECIMALS if self.decimals else 0
        remedy = f"up to {places} decimals" if places else "a whole number, or add “decimals: true”"
        for key, limit in (("minimum", self.minimum), ("maximum", self.maximum)):
            if checking(info) and limit is not None:
                if abs(limit) >= LARGEST_LIMIT:
                    report([((key,), "Use up to 14 digits, or leave this out.")])
                if round(limit, places) != limit:
                    report([((key,), f"Use {remedy}.")])
        return self

    def columns(self) -> list[Column]:
        return [Column(self.id, self.text, "number" if self.decimals else "integer")]

    def read(self, form: Form) -> Json:
        text = posted(form, self.id).replace("−", "-")
        if not text and self.optional:
            return {self.id: None}
        if re.fullmatch(r"[+-]?[1-9]\d{0,2}(,\d{3})+", text):
            raise self.reject("enter_no_commas")
        pattern = r"[+-]?(\d{1,15}|\d{0,15}[.,]\d{1,15})" if self.decimals else r"[+-]?\d{1,15}"
        if not re.fullmatch(pattern, text):
            raise self.reject("enter_number" if self.decimals else "enter_whole_number")
        number = float(text.replace(",", ".")) if self.decimals else int(text)
        if self.minimum is not None and number < self.minimum:
            raise self.reject("enter_at_least", limit=f"{self.minimum:.15g}")
        if self.maximum is not None and number > self.maximum:
            raise self.reject("enter_at_most", limit=f"{self.maximum:.15g}")
        return {self.id: number}

    def simulate(self, persona: Persona) -> Form:
        low = self.minimum if self.minimum is not None else min(0, self.maximum or 0)
        high = self.maximum if self.maximum is not None else low + 100
        number = low + (high - low) * persona.random.betavariate(1, 5)
        return {self.id: [f"{number:.6f}" if self.decimals else str(round(number))]}


class Text(Question):
    """Type free text."""

    type: Literal["text"]
    long: bool = False
    """Show a box of several lines."""
    max_length: Annotated[int, Field(ge=1, le=20_000)] = 2000

    def columns(self) -> list[Column]:
        return [Column(self.id, self.text, "text")]

    def read(self, form: Form) -> Json:
        # PostgreSQL cannot store NUL.
        text = posted(form, self.id).replace("\r\n", "\n").replace("\0", "").strip()
        if not text and not self.optional:
            raise self.reject("enter_answer")
        if len(text) > self.max_length:
            raise self.reject("shorten", length=len(text), limit=self.max_length)
        return {self.id: text or None}

    def simulate(self, persona: Persona) -> Form:
        return {self.id: ["Simulated answer"[: self.max_length]]}
