"""Label the same texts again, beside a system's verdict and its highlights."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import Field, PrivateAttr, ValidationInfo, field_validator, model_validator

from weighin.errors import suggest
from weighin.science.planning.people import SLIP_RATE, USUAL_FOLLOWING
from weighin.steps.base import (
    CONDITION,
    Column,
    Form,
    Json,
    Persona,
    Recorded,
    Step,
    TrialTable,
    Visit,
)
from weighin.steps.labelling import Labelling, LabelPages
from weighin.steps.spec import Line, checking, report

EXPLANATIONS = ("faithful", "placebic", "none")


class AdvisedLabelling(LabelPages):
    """Shows the texts of the `labelling` step again, with advice."""

    type: Literal["advised_labelling"]
    system: str = Field("", validate_default=True)
    """A factor whose levels are the table's systems, or one system. Needed if the table has several."""
    explanation: str = Field("faithful", validate_default=True)
    """A factor whose levels are among `faithful`, `placebic` and `none`, or one of those."""
    verdict_label: Line = "The system's verdict"
    highlights_label: Line = "The highlighted words mattered most to it."
    """Shown only where there are highlights."""
    _source: Labelling = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _follows_labelling(cls, data: Any, info: ValidationInfo) -> Any:
        if (context := checking(info)) and "labelling" not in context.step_types:
            raise ValueError("This step shows texts a second time. Put a labelling step above it.")
        return data

    @field_validator("system", "explanation")
    @classmethod
    def _in_the_table(cls, name: str, info: ValidationInfo) -> str:
        context = checking(info)
        if context is None or context.labelling is None:
            return name
        stimuli = context.labelling.stimuli
        wanted = context.factors.get(name, [name])
        if info.field_name == "explanation":
            if not stimuli.explained and wanted != ["none"]:
                raise ValueError(
                    f"{stimuli.file} has no highlights for most texts. Add them, or use “explanation: none”."
                )
            known = list(EXPLANATIONS)
        else:
            known = stimuli.systems
            wanted = known if not name and len(known) == 1 else wanted
        report(
            (
                (),
                f"“{level}” is neither a factor nor a known {info.field_name}. {suggest(level, filter(None, known))}",
            )
            for level in wanted
            if level not in known
        )
        return name

    def link(self, steps: Sequence[Step]) -> None:
        self._source = next(step for step in steps if isinstance(step, Labelling))

    def source(self) -> Labelling:
        return self._source

    def system_for(self, levels: Mapping[str, str]) -> str:
        return levels.get(self.system, self.system) or self._source.stimuli.systems[0]

    def show(self, visit: Visit) -> Json:
        verdict = self.items(visit)[visit.page].verdicts[self.system_for(visit.levels)]
        marks = {"faithful": verdict.faithful, "placebic": verdict.placebic, "none": []}
        kind = visit.levels.get(self.explanation, self.explanation)
        return super().show(visit) | {"advice": verdict.prediction, "marks": marks[kind]}

    def simulate(self, visit: Visit, shown: Json, persona: Persona) -> Form:
        """People warm to a system that agrees with them, and follow one that they have warmed to."""
        label = self.simulated_opinion(visit, shown, persona)
        agrees, following = label == shown["advice"], persona.following
        if following is None:
            liking = sum(persona.impressions) / (len(persona.impressions) + 2)
            following = max(USUAL_FOLLOWING + 0.25 * liking, SLIP_RATE)
            persona.impressions.append(1 if agrees else -1)
        changes = persona.random.random() < (SLIP_RATE if agrees else following)
        return {
            "label": [next(other for other in self._source.labels if (other != label) == changes)]
        }

    def reads(self) -> tuple[str, ...]:
        return (self._source.id, self.id)

    def trial_tables(self) -> list[TrialTable]:
        codes = self.label_codes()
        columns = [
            CONDITION,
            Column("item", "The text's id", "text"),
            Column("truth", "The true label", "category", codes),
            Column("advice", "The system's verdict", "category", codes),
            Column("initial", "Their label before advice", "category", codes),
            Column("final", "Their label after advice", "category", codes),
        ]
        return [TrialTable("reliance", columns), *super().trial_tables()]

    def trial_rows(
        self, table: str, answers: Sequence[Recorded], condition: str
    ) -> Iterator[Sequence[object]]:
        if table != "reliance":
            yield from super().trial_rows(table, answers, condition)
            return
        initial = {
            shown["item"]: values["label"] for step, _, shown, values in answers if step != self.id
        }
        for step, _, shown, values in answers:
            if step == self.id and (item := shown["item"]) in initial:
                yield (
                    condition,
                    item,
                    shown["truth"],
                    shown["advice"],
                    initial[item],
                    values["label"],
                )
