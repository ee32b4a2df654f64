"""Label texts unaided, one a page."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field, ValidationInfo, field_validator

from weighin.science.planning.people import OWN_ACCURACY
from weighin.science.tasks import shuffled
from weighin.science.words import pieces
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
)
from weighin.steps.spec import Checking, Line, checking
from weighin.steps.stimuli import Item, StimulusSet, read_stimuli
from weighin.steps.wording import Phrase


class LabelPages(Step):
    """What labelling with and without advice share."""

    template = "steps/labelling.html"
    once = True

    question: Line
    """Asked under each text."""

    def source(self) -> "Labelling":
        raise NotImplementedError

    def items(self, visit: Visit) -> list[Item]:
        """This participant's subset, in an order of their own that both rounds keep."""
        return shuffled(self.source().subsets[visit.block], visit.random("items"))

    def page_count(self) -> int:
        return max(map(len, self.source().subsets))

    def block_with_page(self, page: int, seed: int) -> int:
        blocks = [block for block, items in enumerate(self.source().subsets) if page < len(items)]
        return blocks[seed % len(blocks)]

    def applies(self, visit: Visit) -> bool:
        return super().applies(visit) and visit.page < len(self.source().subsets[visit.block])

    def show(self, visit: Visit) -> Json:
        item = self.items(visit)[visit.page]
        subset = list(self.source().stimuli.subsets)[visit.block]
        return {"subset": subset, "item": item.id, "text": item.text, "truth": item.truth}

    def context(self, visit: Visit, shown: Json, form: Form, errors: Mapping[str, str]) -> Json:
        source, runs = self.source(), pieces(shown["text"], shown.get("marks", ()))
        return {
            "counter": visit.words.say(
                "counter",
                noun=source.noun,
                number=visit.page + 1,
                total=len(source.subsets[visit.block]),
            ),
            "labels": source.labels,
            "chosen": posted(form, "label"),
            "runs": runs,
            "marked": list(dict.fromkeys(run for run, marked in runs if marked)),
            "advice": shown.get("advice"),
        }

    def read(self, visit: Visit, shown: Json, form: Form) -> Reply:
        label = posted(form, "label")
        if label not in self.source().labels:
            raise RejectedError({"label": Phrase("select_one")})
        return Reply({"label": label})

    def straight_lined(self, answers: Sequence[Json]) -> bool:
        return all_alike([values["label"] for values in answers], at_least=10)

    def simulated_opinion(self, visit: Visit, shown: Json, persona: Persona) -> str:
        """The same in both rounds."""
        right = visit.random("opinion", shown["item"]).random() < (
            OWN_ACCURACY if persona.attentive else 0.5
        )
        return next(label for label in self.source().labels if (label == shown["truth"]) == right)

    def label_codes(self) -> dict[str, str]:
        return {label: label for label in self.source().labels}

    def trial_tables(self) -> list[TrialTable]:
        codes = self.label_codes()
        columns = [
            Column("step", "The step's id in the study file", "text"),
            Column("page", "The text's place in this person's order, from 1", "integer"),
            Column("subset", "The set of texts that this person was given", "category"),
            Column("item", "The text's id", "text"),
            Column("text", "The text as shown", "text"),
            Column("truth", "The true label", "category", codes),
            Column("advice", "The system's verdict, if shown", "category", codes),
            Column("highlights", "The highlighted words, separated by spaces", "text"),
            Column("label", self.question, "category", codes),
        ]
        return [TrialTable("labels", columns)]

    def trial_rows(
        self, table: str, answers: Sequence[Recorded], condition: str
    ) -> Iterator[Sequence[object]]:
        for step, page, shown, values in answers:
            if step == self.id:
                marked = " ".join(shown["text"][start:end] for start, end in shown.get("marks", ()))
                about = (shown[key] for key in ("subset", "item", "text", "truth"))
                yield (step, page + 1, *about, shown.get("advice"), marked, values["label"])


class Labelling(LabelPages):
    """Shows each text of the participant's subset and asks for its label."""

    type: Literal["labelling"]
    noun: Line = "Text"
    """What one text is called, as in “Post 3 of 15”."""
    labels: Annotated[list[Line], Field(min_length=2, max_length=2)]
    """The two answers, as the table spells them."""
    highlighted_words: Annotated[int, Field(ge=1, le=50)] = 4
    """How many words to highlight, where the table gives weights."""
    weights_favour: Line | None = None
    """What a positive weight stands for: `prediction`, or a label. Worked out from the table if unset."""
    stimuli: StimulusSet
    """The name of a [stimulus table](stimuli.md#the-stimulus-table)."""

    @field_validator("labels")
    @classmethod
    def _two_different(cls, labels: list[str]) -> list[str]:
        if labels[0].casefold() == labels[1].casefold():
            raise ValueError("The two labels are the same. Change one.")
        return labels

    @field_validator("weights_favour")
    @classmethod
    def _a_label(cls, favoured: str | None, info: ValidationInfo) -> str | None:
        if favoured not in (None, "prediction", *info.data.get("labels", [favoured])):
            raise ValueError("Use “prediction”, or one of the labels.")
        return favoured

    @field_validator("stimuli", mode="before", json_schema_input_type=str)
    @classmethod
    def _read_table(cls, name: Any, info: ValidationInfo) -> Any:
        context = checking(info)
        if context is None:
            return name
        if not isinstance(name, str) or "labels" not in info.data:
            raise ValueError(
                "Give two “labels”, and here the name of a table, such as stimuli.csv."
            )
        settings = info.data.get("highlighted_words", 4), info.data.get("weights_favour")
        return read_stimuli(name, context.read(name), info.data["labels"], *settings)

    def model_post_init(self, context: Any) -> None:
        if isinstance(context, Checking):
            context.labelling = self

    def source(self) -> "Labelling":
        return self

    @cached_property
    def subsets(self) -> list[list[Item]]:
        return list(self.stimuli.subsets.values())

    def block_count(self) -> int:
        return len(self.subsets)

    def simulate(self, visit: Visit, shown: Json, persona: Persona) -> Form:
        return {"label": [self.simulated_opinion(visit, shown, persona)]}

    def conflict(self, earlier: Step) -> str | None:
        if isinstance(earlier, Labelling) and set(earlier.labels) != set(self.labels):
            return f"Its labels were {' and '.join(earlier.labels)}."
        return None
