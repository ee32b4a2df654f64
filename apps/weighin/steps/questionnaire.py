"""A page of questions."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Literal

from pydantic import Field, field_validator

from weighin.steps.base import (
    Column,
    Doubt,
    Ending,
    Form,
    Json,
    Persona,
    RejectedError,
    Reply,
    Step,
    Visit,
    all_alike,
)
from weighin.steps.likert import NO_RESPONSE, Likert
from weighin.steps.questions import Choice, Number, Question, Text, shuffle_around_fixed
from weighin.steps.rules import Match, Rule, holds
from weighin.steps.wording import Phrase, Words

AnyQuestion = Annotated[Choice | Likert | Number | Text, Field(discriminator="type")]
MAX_FIELDS = 2000


class QuestionPage(Step):
    """What questionnaires and checks share."""

    template = "steps/questions.html"

    questions: Annotated[list[AnyQuestion], Field(min_length=1, max_length=300)]
    shuffle: bool = False
    """Shuffle the questions. One that depends on another on the page stays right after it."""

    @field_validator("questions")
    @classmethod
    def _small_enough_to_post(cls, questions: list[AnyQuestion]) -> list[AnyQuestion]:
        fields = sum(
            len(column.codes) if column.type == "list" else 1
            for question in questions
            for column in question.columns()
        )
        if fields > MAX_FIELDS:
            raise ValueError(
                f"This page has over {MAX_FIELDS} fields. Split it into several steps."
            )
        return questions

    def columns(self) -> list[Column]:
        return [column for question in self.questions for column in question.columns()]

    def applies(self, visit: Visit) -> bool:
        return super().applies(visit) and bool(self._possible(visit))

    def straight_lined(self, answers: Sequence[Json]) -> bool:
        grids = [question.rows for question in self.questions if isinstance(question, Likert)]
        return any(
            all_alike([values[row.id] for row in rows if values.get(row.id) and not row.correct], 6)
            for rows in grids
            for values in answers
        )

    def _possible(self, visit: Visit) -> dict[str, Question]:
        """The questions that earlier pages' answers have not ruled out."""
        possible: dict[str, Question] = {}
        here: set[str] = set()
        for question in self.questions:
            rule = question.show_if or {}
            settled = {name: match for name, match in rule.items() if name not in here}
            if not settled or visit.asks_everything or holds(settled, visit.known()):
                possible[question.id] = question
                here.update(column.name for column in question.columns())
        return possible

    def show(self, visit: Visit) -> Json:
        possible = self._possible(visit)
        families: dict[str, list[str]] = {}
        head_of: dict[str, str] = {}
        for name, question in possible.items():
            head = next((head_of[on] for on in question.show_if or {} if on in head_of), name)
            families.setdefault(head, []).append(name)
            head_of.update((column.name, head) for column in question.columns())
        names = list(possible)
        if self.shuffle:
            fixed = [possible[head].fixed for head in families]
            heads = shuffle_around_fixed(list(families), fixed, visit.random(self.id))
            names = [name for head in heads for name in families[head]]
        return {"questions": [[name, possible[name].order(visit.random(name))] for name in names]}

    def context(self, visit: Visit, shown: Json, form: Form, errors: Mapping[str, str]) -> Json:
        questions = {question.id: question for question in self.questions}
        columns = {column.name: column for column in self.columns()}
        fields = []
        for name, order in shown["questions"]:
            question = questions[name]
            rule = {on: match for on, match in (question.show_if or {}).items() if on in columns}
            fields.append(
                question.context(order, form, errors)
                | {
                    "question": question,
                    "error": errors.get(name),
                    "rule": rule and json.dumps({on: rule[on].model_dump() for on in rule}),
                    "rule_text": visit.words.say(
                        "only_if", rule=describe_rule(rule, columns, visit.words)
                    ),
                }
            )
        summary = [(name, f"{columns[name].wording} {text}") for name, text in errors.items()]
        return {"fields": fields, "summary": summary}

    def read_values(self, visit: Visit, form: Form) -> tuple[Json, list[str]]:
        """The answers, and the ids of the checks they fail. Hidden questions' input is dropped."""
        values: Json = {}
        errors: dict[str, Phrase] = {}
        wrong = []
        for question in self._possible(visit).values():
            if question.show_if and not holds(question.show_if, self._earlier(visit) | values):
                continue
            try:
                values |= question.read(form)
                wrong += question.wrong(values)
            except RejectedError as rejected:
                errors |= rejected.messages
        if errors:
            raise RejectedError(errors)
        return values, wrong

    def as_form(self, values: Json) -> Form:
        grids = [question for question in self.questions if isinstance(question, Likert)]
        rows = [
            row.id for grid in grids if grid.no_response and not grid.optional for row in grid.rows
        ]
        return {name: [NO_RESPONSE] for name in rows if name in values} | dict(
            super().as_form(values)
        )

    def _earlier(self, visit: Visit) -> Json:
        return visit.known() | dict.fromkeys(column.name for column in self.columns())

    def simulate(self, visit: Visit, shown: Json, persona: Persona) -> Form:
        forms = [question.simulate(persona) for question in self.questions]
        return {name: values for form in forms for name, values in form.items()}


def describe_rule(rule: Mapping[str, Match], columns: Mapping[str, Column], words: Words) -> str:
    parts = []
    for name, match in rule.items():
        column = columns[name]
        labels = f" {words['or']} ".join(
            f"“{column.codes.get(value, value)}”" for value in match.any_of
        )
        bounds = {"at_least": match.at_least, "at_most": match.at_most}
        limits = [words.say(key, limit=f"{at:g}") for key, at in bounds.items() if at is not None]
        answer = labels or f" {words['and']} ".join(limits)
        parts.append(words.say("answer_is", question=column.wording, answer=answer))
    return f" {words['and']} ".join(parts)


class Questionnaire(QuestionPage):
    """Asks questions. One that is given a `correct` answer serves as an attention check."""

    type: Literal["questionnaire"]
    eligible_if: Rule | None = None
    """End the study as `screened_out` unless this rule holds once the page is answered."""
    screen_out_if: Rule | None = None
    """End the study as `screened_out` if this rule holds once the page is answered."""

    def endings(self) -> list[Ending]:
        return ["screened_out"] if self.eligible_if or self.screen_out_if else []

    def read(self, visit: Visit, shown: Json, form: Form) -> Reply:
        values, wrong = self.read_values(visit, form)
        out = (self.screen_out_if and holds(self.screen_out_if, visit.known() | values)) or (
            self.eligible_if and not holds(self.eligible_if, visit.known() | values)
        )
        doubts = [Doubt("failed_check", name) for name in wrong]
        return Reply(values, doubts, "screened_out" if out else None)
