"""The schema of a study file."""

import re
from functools import cached_property
from math import prod
from typing import Annotated, Any, Self, TypeVar, get_args

from pydantic import Field, ValidationInfo, field_validator, model_validator

from weighin.errors import suggest
from weighin.science.factors import crossed
from weighin.steps.base import ENDINGS, Column, Ending, Step
from weighin.steps.registry import AnyStep
from weighin.steps.rules import unknown_question
from weighin.steps.spec import RESERVED_NAMES, Line, Name, Spec, UniqueName, checking, report
from weighin.steps.wording import BLANK, Words, shipped
from weighin.studies.exclusions import Exclusions, Grouping, Signal
from weighin.studies.recruitment import Captcha, EndPage, Exit, Quota, Recruitment
from weighin.studies.scales import Scale

SomeStep = TypeVar("SomeStep", bound=Step)
MAX_CONDITIONS = 500


class Definition(Spec):
    """The top level of a study file."""

    format: Annotated[int, Field(ge=1, le=1)] = 1
    """The version of this file format."""
    title: Line
    """Participants see it on every page."""
    language: str = "en"
    """The code of the study's language. The interface's words are shipped for `en` and `de`."""
    words: dict[str, Line] = {}
    """Replaces [the interface's words](designing.md#languages), by key."""
    contact: Line | None = None
    """How to reach the researchers. Shown at the foot of every page."""
    places: Annotated[int, Field(ge=1)] | None = None
    """Turn people away as `full` at this many usable completions plus people in progress."""
    timeout_minutes: Annotated[int, Field(ge=1, le=525_600)] = 60
    """Someone silent for this long counts as abandoned and frees their place. They may still finish."""
    minutes: Annotated[float, Field(gt=0, le=1440)] | None = None
    """How long the study should take. It sets the planned hourly rate, and what counts as speeding."""
    platforms: Annotated[list[Recruitment], Field(max_length=20)] = []
    """Where people come from. A link that names none of them counts for the first."""
    platform: Recruitment | None = None
    """Short for `platforms` with one entry, whose exits are under `endings`."""
    bar_studies: list[Line] = []
    """Studies on this site whose participants may not take this one. They leave as `barred`."""
    captcha: Captcha | None = None
    signals: list[Signal] = list(get_args(Signal))
    """The behaviour to record as flags. The consent page tells people."""
    factors: dict[UniqueName, Annotated[list[Name], Field(min_length=1)]] = {}
    """Between-subjects factors and their levels. Every combination is a condition. Names are like `gain_frame`."""
    steps: Annotated[list[AnyStep], Field(min_length=1, max_length=200)]
    endings: dict[Ending, EndPage] = {}
    """By [outcome](recruiting.md#ways-of-leaving)."""
    quotas: dict[Name, Quota] = {}
    exclusions: Exclusions = Exclusions.model_construct()
    groups: dict[Name, Grouping] = {}
    """The attributes of the lift table."""
    scales: dict[UniqueName, Scale] = {}
    demographics: list[str] = []
    """Questions to describe the sample by, where the report compares conditions or scales."""

    def model_post_init(self, context: Any) -> None:
        for step in self.steps:
            step.link(self.steps)

    @model_validator(mode="before")
    @classmethod
    def _nothing_undisclosed(cls, data: Any, info: ValidationInfo) -> Any:
        """A version stored before there were signals never told its participants about them."""
        return data if checking(info) or not isinstance(data, dict) else {"signals": [], **data}

    @model_validator(mode="after")
    def _one_place_for_exits(self) -> Self:
        keys = [source.key for source in self.platforms]
        report(
            (("platforms", place), f"“{key}” is listed twice. Give this entry an “id”.")
            for place, key in enumerate(keys)
            if key in keys[:place]
        )
        if self.platforms and self.platform:
            report([(("platform",), "Move this entry into “platforms”.")])
        report(
            (("endings", outcome), "Move the code and address to a platform's “exits”.")
            for outcome, ending in self.endings.items()
            if self.platforms and (ending.code or ending.url)
        )
        return self

    @field_validator("language")
    @classmethod
    def _speak(cls, language: str, info: ValidationInfo) -> str:
        if not re.fullmatch(r"[a-zA-Z]{2,3}(-[a-zA-Z0-9]{2,8}){0,3}", language):
            raise ValueError("Give the language's code, such as de for German.")
        if context := checking(info):
            context.words = shipped(language)
        return language

    @field_validator("words")
    @classmethod
    def _replace_known_words(cls, words: dict[str, str], info: ValidationInfo) -> dict[str, str]:
        if context := checking(info):
            known = context.words
            report(
                ((key,), f"“{key}” is not one of the interface's words. {suggest(key, known)}")
                if key not in known
                else ((key,), f"Keep the names in braces, as in “{known[key]}”")
                for key, text in words.items()
                if key not in known or set(BLANK.findall(text)) != set(BLANK.findall(known[key]))
            )
            context.words = Words(known | words)
        return words

    @field_validator("quotas")
    @classmethod
    def _on_answers(cls, quotas: dict[str, Quota], info: ValidationInfo) -> dict[str, Quota]:
        report(
            ((name, "who"), "Conditions are balanced already. Name a question here.")
            for name, quota in quotas.items()
            if quota.who.keys() <= info.data.get("factors", {}).keys()
        )
        return quotas

    @field_validator("scales")
    @classmethod
    def _free_columns(cls, scales: dict[str, Scale], info: ValidationInfo) -> dict[str, Scale]:
        if context := checking(info):
            parts = [
                (name, score.name)
                for name, scale in scales.items()
                for score in scale.scores(name)[1:]
            ]
            names = [*context.names, *RESERVED_NAMES, *(column for _, column in parts)]
            report(
                ((name, "subscales"), f"The column “{column}” exists already. Rename the subscale.")
                for name, column in parts
                if names.count(column) > 1
            )
        return scales

    @field_validator("demographics")
    @classmethod
    def _asked(cls, names: list[str], info: ValidationInfo) -> list[str]:
        if context := checking(info):
            report(
                ((place,), unknown_question(name, context))
                for place, name in enumerate(names)
                if name not in context.questions
            )
        return list(dict.fromkeys(names))

    @field_validator("factors")
    @classmethod
    def _declare(cls, factors: dict[str, list[str]], info: ValidationInfo) -> dict[str, list[str]]:
        if context := checking(info):
            context.questions.update(factors)
            context.factors = factors
        if prod(map(len, factors.values())) > MAX_CONDITIONS:
            raise ValueError(f"These make over {MAX_CONDITIONS} conditions. Remove some levels.")
        report(
            ((name,), "A level is listed twice. Remove one.")
            for name, levels in factors.items()
            if len(set(levels)) < len(levels)
        )
        return factors

    @field_validator("groups")
    @classmethod
    def _not_the_key(cls, groups: dict[str, Grouping]) -> dict[str, Grouping]:
        if "participant" in groups:
            report([(("participant",), "This is the name of a built-in column. Choose another.")])
        return groups

    @cached_property
    def pages(self) -> list[tuple[Step, int]]:
        """Every page anybody might see. A participant's position is an index into this list."""
        return [(step, page) for step in self.steps for page in range(step.page_count())]

    @cached_property
    def columns(self) -> dict[str, Column]:
        return {column.name: column for step in self.steps for column in step.columns()}

    @cached_property
    def question_steps(self) -> set[str]:
        return {step.id for step in self.steps if step.columns()}

    @cached_property
    def conditions(self) -> dict[str, dict[str, str]]:
        """Each condition's name and levels. A study without factors has one, with an empty name."""
        return crossed(self.factors)

    @cached_property
    def wording(self) -> Words:
        return Words(shipped(self.language) | self.words)

    @cached_property
    def disclosures(self) -> list[str]:
        recorded = [*dict.fromkeys(self.signals), *([self.captcha.kind] if self.captcha else [])]
        return [self.wording[f"disclosure_{name}"] for name in recorded]

    @property
    def terms(self) -> object:
        """All that someone agrees to on the consent page."""
        return self.steps[0], self.disclosures

    @cached_property
    def sources(self) -> dict[str, Recruitment]:
        """The platforms by key, however the file gave them. There is at least one."""
        if self.platforms:
            return {source.key: source for source in self.platforms}
        lone = self.platform or Recruitment()
        exits = {
            outcome: Exit(code=ending.code, url=ending.url)
            for outcome, ending in self.endings.items()
            if ending.code or ending.url
        }
        return {lone.key: lone.model_copy(update={"exits": exits | lone.exits})}

    @cached_property
    def possible_endings(self) -> list[Ending]:
        possible = {
            "complete",
            "withdrawn",
            *(one for step in self.steps for one in step.endings()),
        }
        limits = {"full": self.places, "over_quota": self.quotas, "barred": self.bar_studies}
        return [ending for ending in ENDINGS if ending in possible or limits.get(ending)]

    def step_of_type(self, kind: type[SomeStep]) -> SomeStep | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)
