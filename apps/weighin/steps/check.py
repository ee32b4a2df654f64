"""Attention and comprehension checks."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from weighin.steps.base import Column, Doubt, Ending, Form, Json, Reply, Step, Visit
from weighin.steps.information import Information
from weighin.steps.likert import Likert
from weighin.steps.questionnaire import AnyQuestion, QuestionPage
from weighin.steps.questions import Choice
from weighin.steps.spec import Lines, checking, report


class Check(QuestionPage):
    """Questions with right answers. Its id is a column: 1 for passed, 0 for failed."""

    type: Literal["check"]
    kind: Literal["attention", "comprehension"] = "attention"
    attempts: Annotated[int, Field(ge=1, le=5)] = 1
    """A comprehension check gets 2 unless set."""
    on_failure: Literal["flag", "end"] = "flag"
    """`end` also ends the study as `failed_check`."""
    instructions: Lines | None = None
    """Ids of earlier steps whose text stays in view. Default, for comprehension: the last `information`."""
    _instructions: list[Step] = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _second_chance(cls, data: Any) -> Any:
        comprehension = isinstance(data, dict) and data.get("kind") == "comprehension"
        return {"attempts": 2, **data} if comprehension else data

    @field_validator("questions")
    @classmethod
    def _can_be_failed(
        cls, questions: list[AnyQuestion], info: ValidationInfo
    ) -> list[AnyQuestion]:
        if context := checking(info):
            context.questions[info.data.get("id", "")] = ["0", "1"]
        if not any(
            (isinstance(question, Choice) and question.correct)
            or (isinstance(question, Likert) and any(row.correct for row in question.rows))
            for question in questions
        ):
            raise ValueError("No question here has a right answer. Add “correct” to one.")
        return questions

    @field_validator("instructions")
    @classmethod
    def _earlier_steps(cls, names: list[str] | None, info: ValidationInfo) -> list[str] | None:
        if context := checking(info):
            earlier = context.step_ids[:-1]
            report(
                ((), f"No step above is called “{name}”. {context.suggest(name, earlier)}")
                for name in names or ()
                if name not in earlier
            )
        return names

    def link(self, steps: Sequence[Step]) -> None:
        earlier = steps[: [step.id for step in steps].index(self.id)]
        if self.instructions is None and self.kind == "comprehension":
            # Conditions may each have a page of their own, so a run of pages counts as one.
            texts = [step for step in earlier if isinstance(step, Information)]
            always = [place for place, step in enumerate(texts) if not step.show_if]
            self._instructions = list(texts[max(always, default=0) :])
        else:
            self._instructions = [step for step in earlier if step.id in (self.instructions or ())]

    def endings(self) -> list[Ending]:
        return ["failed_check"] if self.on_failure == "end" else []

    def page_count(self) -> int:
        # Each attempt is a page, so it is stored, and a reload cannot win one back.
        return self.attempts

    def applies(self, visit: Visit) -> bool:
        return super().applies(visit) and (visit.page == 0 or visit.known().get(self.id) == 0)

    def context(self, visit: Visit, shown: Json, form: Form, errors: Mapping[str, str]) -> Json:
        context = super().context(visit, shown, form, errors)
        context["instructions"] = [step for step in self._instructions if Step.applies(step, visit)]
        if visit.page:
            context["notice"] = visit.words.say(
                "try_again", attempt=visit.page + 1, attempts=self.attempts
            )
        return context

    def read(self, visit: Visit, shown: Json, form: Form) -> Reply:
        values, wrong = self.read_values(visit, form)
        values[self.id] = int(not wrong)
        if not wrong or visit.page + 1 < self.attempts:
            return Reply(values)
        ends = self.on_failure == "end"
        return Reply(values, [Doubt("failed_check", self.id)], "failed_check" if ends else None)

    def columns(self) -> list[Column]:
        wording = f"Result of the {self.kind} check “{self.title}”, at the last attempt"
        codes = {"0": "failed", "1": "passed"}
        return [*super().columns(), Column(self.id, wording, "integer", codes)]
