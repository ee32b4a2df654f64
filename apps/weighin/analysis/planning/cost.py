"""What a study would take in time and pay, at any task count."""

from dataclasses import dataclass
from decimal import ROUND_CEILING, Decimal
from functools import cached_property

from weighin.steps.labelling import LabelPages
from weighin.steps.model_choice import ModelChoice
from weighin.studies.definition import Definition
from weighin.studies.readiness import minimum_hourly
from weighin.studies.recruitment import Recruitment


@dataclass(frozen=True)
class Tariff:
    definition: Definition
    own_tasks: int

    @cached_property
    def source(self) -> Recruitment:
        """The first platform with a reward, or else the first with a minimum hourly rate."""
        sources = self.definition.sources.values()
        return min(
            sources, key=lambda one: (not one.reward, not (one.reward or minimum_hourly(one)))
        )

    def length(self, tasks: int) -> Decimal:
        """Relative to the study as it is, if every page of a task and every question takes as long."""
        steps, choice = self.definition.steps, self.definition.step_of_type(ModelChoice)
        total = sum(step.page_count() * max(len(step.columns()), 1) for step in steps)
        pages_a_task = 1 if choice else sum(isinstance(step, LabelPages) for step in steps)
        return Decimal(total + pages_a_task * (tasks - self.own_tasks)) / total

    def minutes(self, tasks: int) -> float | None:
        minutes = self.definition.minutes
        return minutes and minutes * float(self.length(tasks))

    def pay(self, tasks: int) -> Decimal | None:
        """For one person, at the same hourly rate. Without a reward, the least that is allowed."""
        reward, least, minutes = (
            self.source.reward,
            minimum_hourly(self.source),
            self.definition.minutes,
        )
        if not reward and least and minutes:
            reward = Decimal(str(least)) * Decimal(str(minutes)) / 60
        if not reward:
            return None
        return round(reward * self.length(tasks), 8).quantize(Decimal("0.01"), ROUND_CEILING)

    def cost(self, people: int, tasks: int) -> Decimal | None:
        """Those who are excluded are paid too."""
        pay = self.pay(tasks)
        return pay and pay * people

    def money(self, amount: Decimal | None) -> str:
        return f"{self.source.currency} {amount:,.2f}" if amount else ""
