"""Choose the better of two models, from their predictions for a small table of cases."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from math import tanh
from random import Random
from typing import Annotated, Any, Literal, Self

import numpy as np
from django.template.loader import render_to_string
from django.utils.safestring import mark_safe
from pydantic import Field, ValidationInfo, WithJsonSchema, field_validator, model_validator
from pydantic.json_schema import SkipJsonSchema

from weighin.errors import suggest
from weighin.science.choices.adaptive import Questioner
from weighin.science.choices.data import Choices
from weighin.science.choices.identification import identify
from weighin.science.metrics import METRICS, PUBLISHED_METRICS
from weighin.science.task_pool import decode
from weighin.science.tasks import Design, ImpossibleDesignError, draw_task, shuffled
from weighin.steps.adaptive_plan import AdaptivePlan, make_plan
from weighin.steps.base import (
    Column,
    Form,
    Json,
    Persona,
    Recorded,
    RejectedError,
    Reply,
    Step,
    TrialTable,
    Visit,
    all_alike,
    posted,
    same_words,
)
from weighin.steps.spec import Line, Spec, checking, report
from weighin.steps.wording import Phrase, Words

TRIAL_TASKS = 200
LETTERS_ACROSS_A_PHONE = 33
Metric = Annotated[str, WithJsonSchema({"type": "string", "enum": list(METRICS)})]


class Groups(Spec):
    """The protected attribute. Fairness ratios are `protected` over `reference`."""

    label: Line
    """The column's heading, such as Race."""
    protected: Line
    reference: Line


class YesOrNo(Spec):
    """A column with two values. `positive` is the qualified or favourable one."""

    label: Line
    """The column's heading."""
    positive: Line
    negative: Line


class ModelChoice(Step):
    """Shows one task a page: a fresh table of cases and two models' predictions."""

    template = "steps/model_choice.html"
    once = True

    type: Literal["model_choice"]
    question: Line = "Which model is better?"
    case: Line
    """What one row is, such as Applicant."""
    group: Groups
    qualification: YesOrNo
    outcome: YesOrNo
    """What really happened. The models' predictions use the same two words."""
    models: Annotated[list[Line], Field(min_length=2, max_length=2)] = ["Model 1", "Model 2"]
    metrics: Annotated[list[Metric], Field(min_length=1)] = list(PUBLISHED_METRICS)
    """What is measured on each model. Participants never see these."""
    tasks: Annotated[int, Field(ge=1, le=200)] = 20
    repeats: Annotated[int, Field(ge=0)] = 0
    """Extra tasks at the end that show earlier ones again, with the models swapped."""
    cases: Annotated[int, Field(ge=2, le=30)] = 10
    """Rows in each task."""
    disagreements: Annotated[int, Field(ge=1)] = 2
    """Rows on which the two models differ."""
    shared_error_rate: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    """The chance that both models are wrong on a row where they agree."""
    design: Literal["random", "adaptive"] = "random"
    """`adaptive` picks each task to [tell most about this person](adaptive.md)."""
    random_tasks: Annotated[int, Field(ge=0)] = 2
    """How many of an adaptive design's tasks are random, for checking."""
    prior: Line | None = None
    """For an adaptive design: the name of an earlier analysis's `summary.json`, to start from."""
    plan: SkipJsonSchema[AdaptivePlan | None] = Field(None, validate_default=True)

    @classmethod
    def default_words(cls, words: Words) -> Json:
        return super().default_words(words) | {
            "models": [words.say("model", number=n) for n in "12"]
        }

    @field_validator("metrics")
    @classmethod
    def _known_metrics(cls, metrics: list[str]) -> list[str]:
        report(
            ((place,), f"“{name}” is not a metric. {suggest(name, METRICS)}")
            if name not in METRICS
            else ((place,), f"“{name}” is listed twice. Remove one.")
            for place, name in enumerate(metrics)
            if name not in METRICS or name in metrics[:place]
        )
        return metrics

    @field_validator("repeats", "disagreements")
    @classmethod
    def _within_total(cls, count: int, info: ValidationInfo) -> int:
        total = "tasks" if info.field_name == "repeats" else "cases"
        if count > info.data.get(total, count):
            raise ValueError(f"This cannot be more than the {info.data[total]} {total}. Lower it.")
        return count

    @field_validator("plan", mode="before")
    @classmethod
    def _make_plan(cls, stored: Any, info: ValidationInfo) -> Any:
        context, given = checking(info), info.data
        if context is None:
            return stored
        if given.get("design") != "adaptive" or len(given) < len(cls.model_fields) - 1:
            return None
        design = Design(
            tuple(given["metrics"]),
            given["cases"],
            given["disagreements"],
            given["shared_error_rate"],
        )
        pilot = given["prior"] and (given["prior"], context.read(given["prior"]))
        plan = make_plan(design, pilot)
        if given["random_tasks"] >= given["tasks"]:
            raise ValueError("No task is left to adapt. Lower “random_tasks”.")
        if len(plan.pool) < given["tasks"]:
            raise ValueError(
                f"These counts allow only {len(plan.pool)} different tasks. Add cases or metrics."
            )
        return plan

    @model_validator(mode="after")
    def _separates_the_metrics(self, info: ValidationInfo) -> Self:
        if not checking(info):
            return self
        random = Random(0)
        try:
            values = np.array(
                [draw_task(self.task_design, random).values for _ in range(TRIAL_TASKS)]
            )
        except ImpossibleDesignError as error:
            raise ValueError(f"{error} Add cases or disagreements, or drop a metric.") from error
        everyone = [1] * TRIAL_TASKS
        found = identify(
            Choices.from_pairs(everyone, values[:, 0], values[:, 1], everyone, self.metrics)
        )
        reasons = dict.fromkeys(found.constant, "it never differs between the two models") | {
            one.attribute: f"it follows exactly from {' and '.join(one.partners)}"
            for one in found.redundant
        }
        report(
            (
                ("metrics",),
                f"With these counts “{name}” cannot be told from the rest: {reason}. Remove it.",
            )
            for name, reason in reasons.items()
        )
        return self

    @cached_property
    def task_design(self) -> Design:
        return Design(tuple(self.metrics), self.cases, self.disagreements, self.shared_error_rate)

    @cached_property
    def questioner(self) -> Questioner | None:
        if (plan := self.plan) is None:
            return None
        mean, sd, moments = map(np.array, (plan.prior_mean, plan.prior_sd, plan.moments))
        return Questioner(plan.differences, mean, sd, moments, self.random_tasks)

    def page_count(self) -> int:
        return self.tasks + self.repeats

    def show(self, visit: Visit) -> Json:
        source = visit.page
        if repeat := visit.page >= self.tasks:
            # From the first half where possible, so that the first answer is not fresh in mind.
            early = range(max(self.tasks // 2, self.repeats))
            source = shuffled(early, visit.random(self.id, "repeats"))[visit.page - self.tasks]
        random, pick = visit.random(self.id, source), self._pick(visit, source)
        if self.plan and pick is not None:
            task = decode(self.plan.pool[pick], self.task_design.metrics)
            task = task.reordered(shuffled(range(self.cases), random))
            task = task.swapped() if random.random() < 0.5 else task
        else:
            task = draw_task(self.task_design, random)
        task = task.swapped() if repeat else task
        return {
            "cases": task.cases,
            "predictions": task.predictions,
            "metrics": dict(zip(self.metrics, zip(*task.values, strict=True), strict=True)),
            "repeats": source + 1 if repeat else None,
        } | ({} if pick is None else {"pick": pick})

    def _pick(self, visit: Visit, task: int) -> int | None:
        """The task's place in the adaptive pool, or None for a random task."""
        questioner = self.questioner
        if questioner is None or questioner.is_random(task, self.tasks):
            return None
        # The form says which task it showed, since two servers may round a close call differently.
        claimed = posted(visit.posted, "_pick")
        if claimed.isdecimal() and int(claimed[:9]) < len(questioner.differences):
            return int(claimed[:9])
        belief, used = questioner.prior(1), []
        for _, page, shown, values in visit.earlier(self.id):
            if page == task:
                return int(shown["pick"])
            pairs = np.array([[shown["metrics"][name] for name in self.metrics]])
            belief = belief.after(pairs @ ((1, -1) if values["choice"] == 1 else (-1, 1)))
            used += [shown["pick"]] if "pick" in shown else []
        opening = np.array([visit.seed % 2**30])
        return int(questioner.choose(belief, np.array([used], dtype=np.intp), opening)[0])

    @cached_property
    def _words(self) -> tuple[tuple[str, str], ...]:
        return (
            (self.group.reference, self.group.protected),
            (self.qualification.negative, self.qualification.positive),
            (self.outcome.negative, self.outcome.positive),
        )

    @cached_property
    def crowded(self) -> bool:
        """Whether the columns are too wide to stand side by side on a phone."""
        headings = [self.group.label, self.qualification.label, self.outcome.label, *self.models]
        columns = zip(headings, [*self._words, self._words[2], self._words[2]], strict=True)
        longest = (max(map(len, " ".join([top, *cells]).split())) for top, cells in columns)
        return sum(longest) > LETTERS_ACROSS_A_PHONE

    def context(self, visit: Visit, shown: Json, form: Form, errors: Mapping[str, str]) -> Json:
        rows = zip(map(tuple, shown["cases"]), *shown["predictions"], strict=True)
        html = (
            _row(self._words, visit.words["disagree_row"], number, *row)
            for number, row in enumerate(rows, start=1)
        )
        return {
            "counter": visit.words.say(
                "counter", noun=visit.words["task"], number=visit.page + 1, total=self.page_count()
            ),
            "pick": str(shown.get("pick", "")),
            "chosen": posted(form, "choice"),
            "rows": mark_safe("".join(html)),
        }

    def read(self, visit: Visit, shown: Json, form: Form) -> Reply:
        choice = posted(form, "choice")
        if choice not in ("1", "2"):
            raise RejectedError({"choice": Phrase("select_model")})
        return Reply({"choice": int(choice)})

    def describe(self, values: Json) -> list[tuple[str, str]]:
        return [(self.question, self.models[values["choice"] - 1])]

    def straight_lined(self, answers: Sequence[Json]) -> bool:
        return all_alike([values["choice"] for values in answers], at_least=10)

    def simulate(self, visit: Visit, shown: Json, persona: Persona) -> Form:
        gap = sum(
            persona.utilities.get(name, 0) * (first - second)
            for name, (first, second) in shown["metrics"].items()
        )
        return {"choice": ["1" if persona.random.random() < (1 + tanh(gap / 2)) / 2 else "2"]}

    def trial_tables(self) -> list[TrialTable]:
        task = Column("task", "The task's place in this person's sequence, from 1", "integer")
        groups, qualified, outcomes = ({"0": no, "1": yes} for no, yes in self._words)
        sides = {"1": f"{self.models[0]} (left)", "2": f"{self.models[1]} (right)"}
        choices = [
            task,
            Column("alternative", "Which model this row describes", "integer", sides),
            Column("chosen", self.question, "integer", {"0": "not chosen", "1": "chosen"}),
            *(Column(name, METRICS[name].meaning, "number") for name in self.metrics),
        ]
        cases = [
            task,
            Column("repeats_task", "The earlier task that this one shows again", "integer"),
            Column("case", f"{self.case}: the row's number", "integer"),
            Column("protected", self.group.label, "integer", groups),
            Column("qualified", self.qualification.label, "integer", qualified),
            Column("actual", self.outcome.label, "integer", outcomes),
            Column("prediction_1", self.models[0], "integer", outcomes),
            Column("prediction_2", self.models[1], "integer", outcomes),
        ]
        return [TrialTable("choices", choices), TrialTable("cases", cases)]

    def trial_rows(
        self, table: str, answers: Sequence[Recorded], condition: str
    ) -> Iterator[Sequence[object]]:
        for _, page, shown, values in answers:
            if table == "choices":
                for side in (1, 2):
                    metrics = (shown["metrics"][name][side - 1] for name in self.metrics)
                    yield (page + 1, side, int(values["choice"] == side), *metrics)
            else:
                rows = zip(shown["cases"], *shown["predictions"], strict=True)
                for number, (case, first, second) in enumerate(rows, start=1):
                    yield (page + 1, shown["repeats"], number, *case, first, second)

    def conflict(self, earlier: Step) -> str | None:
        if not isinstance(earlier, ModelChoice):
            return None
        if earlier.metrics != self.metrics:
            return f"Its metrics were {', '.join(earlier.metrics)}."
        for (no, yes), (was_no, was_yes) in zip(self._words, earlier._words, strict=True):
            if no == was_yes != yes or yes == was_no != no:
                return f"“{was_yes}” and “{was_no}” have changed sides."
            if not (same_words(no, was_no) and same_words(yes, was_yes)):
                return f"Its cases were “{was_yes}” or “{was_no}”."
        return None


@lru_cache(maxsize=8192)
def _row(
    words: tuple[tuple[str, str], ...],
    remark: str,
    number: int,
    case: Sequence[int],
    first: int,
    second: int,
) -> str:
    """Rows recur endlessly, and rendering them is most of a page's cost."""
    facts = [pair[value] for pair, value in zip(words, case, strict=True)]
    predictions = [words[2][first], words[2][second]]
    context = {
        "number": number,
        "facts": facts,
        "predictions": predictions,
        "differs": first != second and remark,
    }
    return render_to_string("steps/model_choice_row.html", context)
