"""Rating scales: which items belong together, and how they are scored."""

from collections.abc import Iterator, Mapping
from math import ceil
from typing import Annotated, NamedTuple, Self

from pydantic import Field, ValidationInfo, model_validator
from pydantic.json_schema import SkipJsonSchema

from weighin.errors import InputError
from weighin.steps.rules import unknown_question
from weighin.steps.spec import Checking, Line, Name, Place, Spec, checking, report
from weighin.tables.reader import FORMULA_ERRORS, GAPS, clean_id, open_table

MAX_ITEMS = 1000
# Each is a column of scores.csv, which has to fit the table reader.
MAX_SCORES = 400


class Instrument(Spec):
    """A published questionnaire that the scale's own items stand in for, until its wording is loaded."""

    name: Line
    credit: Line
    """Shown to participants and in the report once the wording is loaded."""
    wording: Line
    """The name of a table with `item` (from 1, in the order of `items`) and `text`. It may be absent."""
    loaded: SkipJsonSchema[bool] = False


class Score(NamedTuple):
    """A scale or one of its subscales."""

    name: str
    title: str
    items: list[str]
    minimum_answered: int
    featured: bool


class Scale(Spec):
    """The mean of some Likert rows. Its name, and NAME_SUBSCALE, are columns of `participants.csv`."""

    title: Line
    items: Annotated[list[str], Field(min_length=1)]
    """Ids of Likert rows that have the same number of points."""
    reversed: list[str] = []
    """Items scored as the number of points plus 1, minus the answer."""
    minimum_answered: Annotated[int, Field(ge=1)] | None = None
    """With fewer answers the score is missing. Half the items if unset. Subscales need the same share."""
    subscales: dict[Name, Annotated[list[str], Field(min_length=1)]] = {}
    featured: list[str] = []
    """Subscales that get a section of their own in the report."""
    instrument: Instrument | None = None

    @model_validator(mode="after")
    def _names_real_items(self, info: ValidationInfo) -> Self:
        if context := checking(info):
            report(self._problems(context))
        return self

    def _problems(self, context: Checking) -> Iterator[tuple[Place, str]]:
        context.scores += 1 + len(self.subscales)
        if context.scores > MAX_SCORES:
            yield (), f"There are over {MAX_SCORES} scales and subscales. Remove some."
            return
        if len(self.items) > MAX_ITEMS:
            yield ("items",), f"A scale can have {MAX_ITEMS:,} items. Remove some."
            return
        sizes = set()
        for place, item in enumerate(self.items):
            if item not in context.questions:
                yield ("items", place), unknown_question(item, context)
            elif item in self.items[:place]:
                yield ("items", place), f"“{item}” is listed twice. Remove one."
            elif item in context.ratings:
                sizes.add(len(context.questions[item] or ()))
            elif context.questions[item] != []:
                yield ("items", place), f"“{item}” is not a row of a likert question. Remove it."
        if len(sizes) > 1:
            yield ("items",), "These items have different numbers of points. Give them the same."
        lists: dict[Place, list[str]] = {
            ("subscales", name): items for name, items in self.subscales.items()
        }
        for where, items in {("reversed",): self.reversed, **lists}.items():
            yield from (
                (where, f"“{item}” is not among “items”. {context.suggest(item, self.items)}")
                for item in items
                if item not in self.items
            )
        for name in self.featured:
            if name not in self.subscales:
                yield (
                    ("featured",),
                    f"“{name}” is not a subscale. {context.suggest(name, self.subscales)}",
                )
        if (self.minimum_answered or 0) > len(self.items):
            yield ("minimum_answered",), f"There are only {len(self.items)} items. Lower this."

    def scores(self, name: str) -> list[Score]:
        needed, total = (
            (self.minimum_answered, len(self.items)) if self.minimum_answered else (1, 2)
        )
        parts = [(name, self.title, self.items, True)] + [
            (
                f"{name}_{part}",
                f"{self.title}: {part.replace('_', ' ')}",
                list(dict.fromkeys(items)),
                part in self.featured,
            )
            for part, items in self.subscales.items()
        ]
        return [
            Score(key, title, items, ceil(needed * len(items) / total), featured)
            for key, title, items, featured in parts
        ]

    def read_wording(self, name: str, data: bytes) -> Mapping[str, str]:
        """Each item's new text."""
        table = open_table(name, data, [("item", "number", "id"), ("text", "wording", "statement")])
        known = {str(place): item for place, item in enumerate(self.items, 1)} | {
            item: item for item in self.items
        }
        texts: dict[str, str] = {}
        for row, record in table.records():
            item = known.get(clean_id(record["item"]).lower().rstrip("."))
            lacks_text = record["text"] in GAPS | FORMULA_ERRORS
            if item is None or item in texts or lacks_text or len(record["text"]) > 1000:
                raise table.problem(
                    row,
                    f"give each item from 1 to {len(self.items)} once, with a text of up to 1,000 characters.",
                )
            texts[item] = " ".join(record["text"].split())
        if lacking := [str(place) for place, item in enumerate(self.items, 1) if item not in texts]:
            raise InputError(
                f"{name}: there is no row for item {', '.join(lacking)}. Add the whole questionnaire."
            )
        return texts
