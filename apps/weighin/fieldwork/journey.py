"""One participant's way through a study's pages. Real and simulated people both go through this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from weighin.fieldwork import signals
from weighin.steps.base import Doubt, Ending, Form, Json, Recorded, Step, Visit
from weighin.steps.rules import Rule, holds
from weighin.studies.definition import Definition


@dataclass(frozen=True)
class Move:
    """An accepted answer and all that follows from it."""

    position: int
    recorded: Recorded
    doubts: Sequence[Doubt]
    next_position: int
    ending: Ending | None
    seconds: float | None
    quotas: Sequence[str] = ()
    """Every quota that they fall under, if this answer adds one."""


@dataclass(frozen=True)
class Page:
    position: int
    step: Step
    visit: Visit
    shown: Json


def contradictions(rules: Iterable[Rule], known: Json, just_given: Json) -> list[Doubt]:
    return [
        Doubt("contradiction", " and ".join(rule)[:200])
        for rule in rules
        if not just_given.keys().isdisjoint(rule) and holds(rule, known)
    ]


def quotas_of(definition: Definition, known: Json) -> list[str]:
    return [name for name, quota in definition.quotas.items() if holds(quota.who, known)]


@dataclass
class Journey:
    definition: Definition
    seed: int
    condition: str = ""
    block: int = 0
    earlier_values: Callable[[], Iterable[Json]] = list
    """The answers so far to steps with questions. Most pages never need them."""
    newest: Callable[[], Definition | None] = lambda: None
    """The study's current version, whose exclusion rules hold for everybody."""
    stored_answers: Callable[[str], list[Recorded]] = lambda step: []
    _remembered: list[Recorded] = field(default_factory=list)

    @cached_property
    def _levels(self) -> dict[str, str]:
        return self.definition.conditions.get(self.condition, {})

    def known(self) -> Json:
        return self._known

    @cached_property
    def _known(self) -> Json:
        known: Json = dict(self._levels)
        for values in self.earlier_values():
            known |= values
        return known

    def _earlier(self, step: str) -> list[Recorded]:
        return self.stored_answers(step) + [one for one in self._remembered if one.step == step]

    def visit(
        self, page: int, known: Callable[[], Json] | None = None, form: Form | None = None
    ) -> Visit:
        words = self.definition.wording
        return Visit(
            self.seed,
            page,
            self._levels,
            self.block,
            known or self.known,
            words,
            self._earlier,
            form or {},
        )

    def page(self, position: int, form: Form | None = None) -> Page:
        step, page = self.definition.pages[position]
        visit = self.visit(page, form=form)
        return Page(position, step, visit, step.show(visit))

    def answer(self, page: Page, form: Form, seconds: float | None) -> Move:
        """Raises `RejectedError`. Changes nothing: the caller stores the move."""
        step = page.step
        reply = step.read(page.visit, page.shown, form)
        facts = reply.values if step.id in self.definition.question_steps else {}

        def known_now() -> Json:
            return self._known | facts

        doubts = [*signals.on_page(self.definition, step.id, form)] if page.position else []
        quotas: list[str] = []
        newest = (facts and self.newest()) or self.definition
        if facts and newest.exclusions.contradictions:
            doubts += contradictions(newest.exclusions.contradictions, known_now(), facts)
        if any(facts.keys() & quota.who.keys() for quota in newest.quotas.values()):
            quotas = quotas_of(newest, known_now())
        pages, following = self.definition.pages, page.position + 1
        while following < len(pages) and not reply.ending:
            candidate, index = pages[following]
            if candidate.applies(self.visit(index, known_now)):
                break
            following += 1
        ending = reply.ending or ("complete" if following == len(pages) else None)
        recorded = Recorded(step.id, page.visit.page, page.shown, reply.values)
        return Move(
            page.position, recorded, [*reply.doubts, *doubts], following, ending, seconds, quotas
        )

    def remember(self, move: Move) -> None:
        """For a caller that goes on to the next page without reloading the journey."""
        self._remembered.append(move.recorded)
        if move.recorded.step in self.definition.question_steps:
            self._known.update(move.recorded.values)
