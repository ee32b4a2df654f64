"""The schema of a study file."""

import re
from collections.abc import Mapping
from functools import cached_property
from math import prod
from typing import Annotated, Any, TypeVar
from urllib.parse import quote, urlsplit

from django.utils.encoding import iri_to_uri
from pydantic import Field, ValidationInfo, field_validator, model_validator

from weighin.errors import suggest
from weighin.platforms.catalogue import PLATFORMS, Platform
from weighin.science.factors import crossed
from weighin.steps.base import Column, Ending, Step
from weighin.steps.registry import AnyStep
from weighin.steps.rules import Match, Rule, unknown_question
from weighin.steps.spec import (
    RESERVED_NAMES,
    Line,
    Markdown,
    Name,
    Spec,
    UniqueName,
    checking,
    report,
)
from weighin.studies.scales import Scale

SomeStep = TypeVar("SomeStep", bound=Step)
MAX_CONDITIONS = 500


class Recruitment(Spec):
    """Where participants come from."""

    name: str = "none"
    """`prolific`, `connect`, `sona` or `none`."""
    id_parameter: Line | None = None
    """The entry link's parameter with the person's id, if not the platform's usual one."""
    submission_parameter: Line | None = None
    """Likewise for the submission's id, which must match for someone to resume."""
    require_id: bool = False
    """Make people who arrive without an id type it in."""
    testers: list[Line] = []
    """Ids whose runs are tests: each starts afresh, and none is counted or exported."""

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if name.lower() not in PLATFORMS:
            raise ValueError(f"“{name}” is not a known platform. {suggest(name, PLATFORMS)}")
        return name.lower()

    @property
    def platform(self) -> Platform:
        return PLATFORMS[self.name]

    @property
    def id_name(self) -> str:
        return self.id_parameter or self.platform.id_parameter

    @property
    def submission_name(self) -> str:
        return self.submission_parameter or self.platform.submission_parameter


class EndPage(Spec):
    """What someone sees on leaving the study in one way."""

    text: Markdown = ""
    """Replaces the standard wording."""
    code: Line | None = None
    """A completion code to show."""
    url: Line | None = None
    """Where to send them. `{code}`, `{id}` and `{submission}` are filled in and encoded."""

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc or "{" in parts.netloc:
            raise ValueError("Give a whole address that starts with https://.")
        for name in re.findall(r"\{([^{}]*)\}", url):
            if name not in ("code", "id", "submission"):
                raise ValueError(
                    f"“{{{name}}}” is unknown. Use {{code}}, {{id}} or {{submission}}."
                )
            if name == "code" and info.data.get("code", "") is None:
                raise ValueError("This address uses {code}. Add a “code” beside it.")
        return url

    def address(self, external_id: str, submission_id: str) -> str | None:
        values = {"code": self.code or "", "id": external_id, "submission": submission_id}
        if self.url is None:
            return None
        return iri_to_uri(
            re.sub(r"\{(\w+)\}", lambda name: quote(values[name[1]], safe=""), self.url)
        )


class Captcha(Spec):
    """Google's reCAPTCHA v3, on the consent page. It records a score and blocks nobody."""

    site_key: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
    """The secret key goes in the server's `WEIGHIN_RECAPTCHA_SECRET`."""


class Exclusions(Spec):
    """Who is left out of the analysis. The funnel applies these in this order."""

    unfinished: bool = True
    captcha_below: Annotated[float, Field(ge=0, le=1)] | None = 0.5
    """Someone without a score is kept. `null` turns the rule off."""
    contradictions: list[Rule] = []
    """Combinations of answers that cannot all be true."""
    failed_checks: Annotated[int, Field(ge=1)] | None = 1
    """Exclude at this many failed checks. `null` turns the rule off."""


class Grouping(Spec):
    """Recodes one question into a few groups, for the lift table."""

    question: str
    merge: dict[Line, Match] = {}
    """Each group with its answers; the first that matches wins. Without it, each option is a group."""

    @model_validator(mode="after")
    def _names_real_answers(self, info: ValidationInfo) -> "Grouping":
        if context := checking(info):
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

    def group_of(self, known: Mapping[str, Any]) -> str | None:
        answer = known.get(self.question)
        if self.merge:
            return next((name for name, match in self.merge.items() if match.holds(answer)), None)
        if isinstance(answer, list):
            return " and ".join(answer) or None
        return None if answer is None else str(answer)


class Definition(Spec):
    """The top level of a study file."""

    format: Annotated[int, Field(ge=1, le=1)] = 1
    """The version of this file format."""
    title: Line
    """Participants see it on every page."""
    contact: Line | None = None
    """How to reach the researchers. Shown at the foot of every page."""
    places: Annotated[int, Field(ge=1)] | None = None
    """Turn people away as `full` at this many usable completions plus people in progress."""
    timeout_minutes: Annotated[int, Field(ge=1, le=525_600)] = 60
    """Someone silent for this long counts as abandoned and frees their place. They may still finish."""
    platform: Recruitment = Recruitment.model_construct()
    captcha: Captcha | None = None
    factors: dict[UniqueName, Annotated[list[Name], Field(min_length=1)]] = {}
    """Between-subjects factors and their levels. Every combination is a condition."""
    steps: Annotated[list[AnyStep], Field(min_length=1, max_length=200)]
    endings: dict[Ending, EndPage] = {}
    """By outcome: `complete`, `no_consent`, `screened_out`, `failed_check`, `full` or `withdrawn`."""
    exclusions: Exclusions = Exclusions.model_construct()
    groups: dict[Name, Grouping] = {}
    """The attributes of the lift table."""
    scales: dict[UniqueName, Scale] = {}
    demographics: list[str] = []
    """Questions to describe the sample by, where the report compares conditions or scales."""

    def model_post_init(self, context: Any) -> None:
        for step in self.steps:
            step.link(self.steps)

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

    def step_of_type(self, kind: type[SomeStep]) -> SomeStep | None:
        return next((step for step in self.steps if isinstance(step, kind)), None)
