"""The part of a study file that says who is analysed, and in which groups."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator, model_validator

from weighin.steps.rules import Match, Rule, unknown_question
from weighin.steps.spec import Line, Spec, checking, report
from weighin.tables.reader import plain_name

Signal = Literal["speeding", "straight_lining", "pasting", "focus_loss"]
ExcludingFlag = Literal[
    "speeding", "straight_lining", "pasting", "focus_loss", "returned_late", "captcha_unchecked"
]


class Exclusions(Spec):
    """Who is left out of the analysis. The funnel applies these in this order."""

    returned: bool = True
    """Leave out submissions that the platform reports as returned, or with consent revoked."""
    unfinished: bool = True
    captcha_below: Annotated[float, Field(ge=0, le=1)] | None = 0.5
    """Someone without a score is kept. `null` turns the rule off."""
    contradictions: list[Rule] = []
    """Combinations of answers that cannot all be true."""
    failed_checks: Annotated[int, Field(ge=1)] | None = 1
    """Exclude at this many failed checks. `null` turns the rule off."""
    flags: list[ExcludingFlag] = []
    """Exclude anyone with one of these flags."""


class Grouping(Spec):
    """Recodes a question, or a column from the platform, into a few groups for the lift table."""

    question: Annotated[str | None, Field(json_schema_extra={"names": "question"})] = None
    imported: Line | None = None
    """A column of the table imported from the platform, in the place of a question."""
    merge: dict[Line, Match] = {}
    """Each group with its answers; the first that matches wins. Without it, each option is a group."""

    @field_validator("imported")
    @classmethod
    def _as_stored(cls, column: str | None) -> str | None:
        return column and plain_name(column)

    @model_validator(mode="after")
    def _names_real_answers(self, info: ValidationInfo) -> "Grouping":
        if (self.question is None) == (self.imported is None):
            raise ValueError("Give either a “question” or an “imported” column.")
        if self.question and (context := checking(info)):
            if self.question not in context.questions:
                report([(("question",), unknown_question(self.question, context))])
            if not self.merge and context.questions[self.question] is None:
                raise ValueError(f"“{self.question}” has no options. Add ranges under “merge”.")
            report(
                (("merge", name), text)
                for name, match in self.merge.items()
                for text in match.problems(self.question, context)
            )
        return self

    def group_of(self, known: Mapping[str, Any], imported: Mapping[str, str]) -> str | None:
        answer = known.get(self.question) if self.question else imported.get(self.imported or "")
        if self.merge:
            readings = [answer, as_number(answer)] if self.imported else [answer]
            fitting = (
                name for name, match in self.merge.items() if any(map(match.holds, readings))
            )
            return next(fitting, None)
        if isinstance(answer, list):
            return " and ".join(answer) or None
        return None if answer is None else str(answer)


def as_number(cell: str | None) -> float | None:
    try:
        return float(cell or "")
    except ValueError:
        return None
