"""Conditions on answers, as used by show-if, screening, contradictions and groups."""

from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, ValidationInfo, model_validator

from weighin.steps.spec import Checking, Lines, Place, Spec, checking, report


class Match(Spec):
    """Some of a question's answers. A plain value or list is short for `any_of`."""

    model_config = ConfigDict(json_schema_extra={"short": "any_of"})

    any_of: Lines = []
    """Option values."""
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_values(cls, data: Any) -> Any:
        return {"any_of": data} if isinstance(data, str | list) else data

    def holds(self, answer: object) -> bool:
        if self.any_of:
            given = answer if isinstance(answer, list) else [answer]
            return any(value is not None and str(value) in self.any_of for value in given)
        return (
            isinstance(answer, int | float)
            and (self.at_least is None or answer >= self.at_least)
            and (self.at_most is None or answer <= self.at_most)
        )

    def problems(self, question: str, context: Checking) -> Iterator[str]:
        values = context.questions[question]
        if bool(self.any_of) == (self.at_least is not None or self.at_most is not None):
            yield "Give either a list of answers, or a range with at_least or at_most."
        elif (
            self.at_least is not None and self.at_most is not None and self.at_least > self.at_most
        ):
            yield "Nothing is in this range: at_least is above at_most. Swap them."
        elif values is None:
            if self.any_of:
                yield f"“{question}” has no options. Use a range, such as {{at_least: 5}}."
        elif not self.any_of and values != [str(point + 1) for point in range(len(values))]:
            yield f"“{question}” is not a number or a rating. List its options instead."
        else:
            for value in self.any_of:
                if values and value not in values:
                    yield f"“{value}” is not an answer to “{question}”. {context.suggest(value, values)}"


def unknown_question(name: str, context: Checking) -> str:
    return f"No question above is called “{name}”. {context.suggest(name, context.questions)}"


def _check_rule(rule: dict[str, Match], info: ValidationInfo) -> dict[str, Match]:
    if context := checking(info):
        problems: list[tuple[Place, str]] = []
        for name, match in rule.items():
            known = name in context.questions
            texts = match.problems(name, context) if known else [unknown_question(name, context)]
            problems += [((name,), text) for text in texts]
        report(problems)
    return rule


Rule = Annotated[
    dict[str, Match],
    Field(min_length=1, json_schema_extra={"names": "question"}),
    AfterValidator(_check_rule),
]
"""Holds when every named question's answer matches."""


def holds(rule: Mapping[str, Match], known: Mapping[str, object]) -> bool:
    return all(match.holds(known.get(name)) for name, match in rule.items())
