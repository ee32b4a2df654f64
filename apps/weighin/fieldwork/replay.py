"""Shows a page to a researcher: as someone answered it, or as someone might meet it."""

from dataclasses import replace

from django.http import HttpResponse

from weighin.fieldwork import pages
from weighin.fieldwork.journey import Journey, Page
from weighin.fieldwork.models import Answer, Participant
from weighin.steps.base import Json
from weighin.studies.definition import Definition


def _shown_only(definition: Definition, page: Page, given: Json, **extra: object) -> HttpResponse:
    form = page.step.as_form(given)
    return pages.step_page(definition, page, form, {}, inert=True, stamp="", **extra)


def answered_page(person: Participant, answer: Answer) -> HttpResponse:
    definition = person.version.definition
    earlier = person.answers.filter(
        position__lt=answer.position, step__in=definition.question_steps
    )
    journey = Journey(
        definition,
        person.seed,
        person.condition,
        person.block,
        lambda: earlier.order_by("position").values_list("given", flat=True),
    )
    step, page = definition.pages[answer.position]
    stored = Page(answer.position, step, journey.visit(page), answer.shown)
    return _shown_only(definition, stored, answer.given)


def sample_page(
    definition: Definition, position: int, condition: str, seed: int, **extra: object
) -> HttpResponse:
    """With every question that anyone could be asked there."""
    step, page = definition.pages[position]
    visit = replace(Journey(definition, seed, condition).visit(page), asks_everything=True)
    visit = replace(visit, block=step.block_with_page(page, seed))
    return _shown_only(definition, Page(position, step, visit, step.show(visit)), {}, **extra)
