"""Any page in any condition, and the whole questionnaire on paper."""

from collections.abc import Mapping

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.safestring import mark_safe

from weighin.dashboard.access import StudyRequest, has_draft, page, study_view
from weighin.dashboard.person import framed
from weighin.fieldwork import pages
from weighin.fieldwork.replay import sample_page
from weighin.steps.base import ENDINGS, Step
from weighin.steps.labelling import Labelling
from weighin.steps.questionnaire import describe_rule
from weighin.steps.rules import Rule
from weighin.steps.wording import shipped
from weighin.studies.definition import Definition
from weighin.studies.models import Role
from weighin.studies.recruitment import EndPage


def first_pages(definition: Definition) -> dict[str, int]:
    """Where each step's preview begins, by its id."""
    return {step.id: place for place, (step, number) in enumerate(definition.pages) if not number}


def _choices(definition: Definition) -> dict[str, str]:
    named = {
        str(position): step.title + f", {number + 1}" * (step.page_count() > 1)
        for position, (step, number) in enumerate(definition.pages)
    }
    return named | {
        ending: f"End: {ENDINGS[ending].lower()}" for ending in definition.possible_endings
    }


def _chosen(request: StudyRequest) -> tuple[str, str, int]:
    definition, asked = request.study.definition, request.GET
    which, condition, seed = (asked.get(name, "") for name in ("page", "condition", "seed"))
    return (
        which if which in _choices(definition) else "0",
        condition if condition in definition.conditions else next(iter(definition.conditions)),
        int(seed[:9]) if seed.isdecimal() else 1,
    )


def _when(definition: Definition, rule: Rule | None) -> str:
    levels = [
        f"{name} is {' or '.join(match.any_of)}"
        for name, match in (rule or {}).items()
        if name in definition.factors
    ]
    asked = {name: match for name, match in (rule or {}).items() if name not in definition.factors}
    return " and ".join(
        filter(None, [*levels, describe_rule(asked, definition.columns, shipped("en"))])
    )


@study_view("design", get=Role.VIEWER)
def preview(request: StudyRequest) -> HttpResponse:
    definition = request.study.definition
    which, condition, seed = _chosen(request)
    choices = _choices(definition)
    place = list(choices).index(which)
    step = definition.pages[place][0] if which.isdecimal() else None
    return page(
        request,
        "preview",
        choices=choices,
        which=which,
        condition=condition,
        seed=seed,
        phone=request.GET.get("width") == "phone",
        previous=list(choices)[place - 1] if place else None,
        following=next(iter(list(choices)[place + 1 :]), None),
        step=step,
        only_if=step and _when(definition, step.show_if),
    )


@study_view("design", get=Role.VIEWER)
def preview_frame(request: StudyRequest) -> HttpResponse:
    definition = request.study.definition
    which, condition, seed = _chosen(request)
    if which.isdecimal():
        return framed(sample_page(definition, int(which), condition, seed))
    source = next(iter(definition.sources.values()))
    return framed(pages.end_page(definition, source, which, own_code="THEIRCODE", is_test=True))


def _printed(definition: Definition, position: int, step: Step) -> Mapping[str, object]:
    """One example of the step's page for each way in which the conditions vary it."""
    variants: dict[str, list[str]] = {}
    for condition in definition.conditions:
        shown = sample_page(definition, position, condition, 1, frame="dashboard/print_page.html")
        variants.setdefault(shown.content.decode(), []).append(condition)
    questions = getattr(step, "questions", ())
    rules = {
        "Shown only if": step.show_if,
        "People go on only if": getattr(step, "eligible_if", None),
        "People are screened out if": getattr(step, "screen_out_if", None),
        **{f"“{one.text}” is asked only if": one.show_if for one in questions},
    }
    return {
        "step": step,
        "rules": [f"{lead} {_when(definition, rule)}." for lead, rule in rules.items() if rule],
        "variants": [
            (mark_safe(html), names * (len(variants) > 1)) for html, names in variants.items()
        ],
    }


@study_view("design", get=Role.VIEWER)
def questionnaire(request: StudyRequest) -> HttpResponse:
    definition = request.study.definition
    labelling, words = definition.step_of_type(Labelling), definition.wording
    context = {
        "study": request.study,
        "has_draft": has_draft(request),
        "definition": definition,
        "steps": [
            _printed(definition, position, step)
            for position, (step, number) in enumerate(definition.pages)
            if not number
        ],
        "endings": [
            (
                ENDINGS[one],
                words[f"{one}_heading"],
                definition.endings.get(one, EndPage()).text or words[f"{one}_text"],
            )
            for one in definition.possible_endings
        ],
        "texts": labelling
        and list(dict.fromkeys(item.text for items in labelling.subsets for item in items)),
    }
    return render(request, "dashboard/print.html", context)
