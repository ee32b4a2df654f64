"""A grid of statements rated on one scale."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from weighin.science.planning.people import ATTITUDE_SD, ITEM_SD
from weighin.steps.base import Column, Form, Json, Persona, RejectedError, posted
from weighin.steps.questions import Question, shuffle_around_fixed
from weighin.steps.spec import Line, Spec, UniqueName, checking, report
from weighin.steps.wording import Phrase

NO_RESPONSE = "none"


class Statement(Spec):
    """One row of a grid."""

    id: UniqueName
    """The row's column in `participants.csv`, and its name in rules."""
    text: Line
    correct: list[int] = []
    """Makes the row an attention check, passed with any of these points."""
    fixed: bool = False
    """Keep this row in place when the rows are shuffled."""


class Likert(Question):
    """Rate each row. The first point is stored as 1."""

    type: Literal["likert"]
    points: Annotated[list[Line], Field(min_length=2, max_length=11)]
    """The labels, from lowest to highest."""
    no_response: Line | None = None
    """The label of an extra choice that is stored as missing."""
    rows: Annotated[list[Statement], Field(min_length=1, max_length=300)]
    shuffle: bool = False
    credit: Line | None = None
    """Small print under the grid."""

    @field_validator("rows")
    @classmethod
    def _on_the_scale(cls, rows: list[Statement], info: ValidationInfo) -> list[Statement]:
        if context := checking(info):
            context.ratings.update(row.id for row in rows)
        top = len(info.data.get("points", ())) or 11
        report(
            ((place, "correct"), f"Use points between 1 and {top}.")
            for place, row in enumerate(rows)
            if not all(1 <= point <= top for point in row.correct)
        )
        return rows

    def codes(self) -> dict[str, str]:
        return {str(number): label for number, label in enumerate(self.points, start=1)}

    def columns(self) -> list[Column]:
        return [Column(row.id, row.text, "integer", self.codes()) for row in self.rows]

    def order(self, random: Random) -> list[str]:
        fixed = [row.fixed or not self.shuffle for row in self.rows]
        return shuffle_around_fixed([row.id for row in self.rows], fixed, random)

    def context(self, order: Sequence[str], form: Form, errors: Mapping[str, str]) -> Json:
        texts = {row.id: row.text for row in self.rows}
        extra = {NO_RESPONSE: self.no_response} if self.no_response else {}
        return {
            "points": list((self.codes() | extra).items()),
            "rows": [(name, texts[name], posted(form, name), errors.get(name)) for name in order],
        }

    def read(self, form: Form) -> Json:
        missing = [*[NO_RESPONSE] * bool(self.no_response), *[""] * self.optional]
        codes, given = self.codes(), {row.id: posted(form, row.id) for row in self.rows}
        if unrated := [name for name, text in given.items() if text not in (*codes, *missing)]:
            raise RejectedError(dict.fromkeys(unrated, Phrase("select_rating")))
        return {name: int(text) if text in codes else None for name, text in given.items()}

    def wrong(self, values: Json) -> list[str]:
        return [row.id for row in self.rows if row.correct and values[row.id] not in row.correct]

    def simulate(self, persona: Persona) -> Form:
        top, random = len(self.points), persona.random
        liking = sum(persona.impressions) / max(len(persona.impressions), 1)
        usual = random.gauss(liking / 7, ATTITUDE_SD)
        form = {}
        for row in self.rows:
            attitude = persona.attitudes.get(row.id, usual)
            felt = random.gauss(-attitude if row.id in persona.reversed else attitude, ITEM_SD)
            point = min(max(round((top + 1) / 2 + top * felt), 1), top)
            if row.correct:
                point = row.correct[0] if persona.attentive else row.correct[0] % top + 1
            form[row.id] = [str(point)]
        return form
