"""The page on which a study's preferences choose among real models."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import slugify

from weighin.analysis.document import FRAGMENT
from weighin.analysis.ranking.columns import LIST_OPTIONS, OPTIONS, Naming, facts_of
from weighin.analysis.ranking.inputs import read_cases
from weighin.analysis.ranking.outputs import FILES
from weighin.analysis.ranking.report import TITLE
from weighin.analysis.ranking.shortlist import Shortlist
from weighin.analysis.ranking.storing import choice_step, replace_shortlist, stored_shortlist
from weighin.analysis.scheduling import latest_analysis
from weighin.analysis.wording import counted
from weighin.dashboard import staging
from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.forms import Upload
from weighin.errors import InputError
from weighin.jobs.models import Job
from weighin.steps.model_choice import ModelChoice
from weighin.studies.models import Role

_SECTION = re.compile(rf'<section id="{slugify(TITLE)}">.*?</section>', re.DOTALL)


class CasesForm(forms.Form):
    table = Upload(label="Table of cases", help_text="CSV or Excel, up to 100 MB.", max_length=255)


class NamingForm(forms.Form):
    def __init__(self, data: Any) -> None:
        super().__init__(data)
        lists = {name: f"{text}, with commas between" for name, text in LIST_OPTIONS.items()}
        for name, text in (OPTIONS | lists).items():
            self.fields[name] = forms.CharField(
                label=_label(name), help_text=f"{text}.", required=False
            )

    def naming(self) -> Naming:
        given = dict(self.cleaned_data)
        for name in LIST_OPTIONS:
            given[name] = [part.strip() for part in given[name].split(",") if part.strip()]
        return Naming(**given)


def _label(option: str) -> str:
    return re.sub("[-_]", " ", option).capitalize()


def _preview(request: StudyRequest, shortlist: Shortlist) -> HttpResponse:
    """The cases may be personal data, so only their metrics wait for the confirmation."""
    earlier = stored_shortlist(request.study)
    effects = [
        f"It has {counted(shortlist.cases, 'case')}. Only the models' metrics are kept.",
        *shortlist.reading,
        *([f"These models replace those of {earlier.source}."] if earlier else []),
    ]
    content = shortlist.model_dump_json().encode()
    return staging.preview(
        request, shortlist.source, content, effects=effects, cautions=shortlist.cautions
    )


def _confirm(request: StudyRequest) -> HttpResponse:
    def apply(name: str, content: bytes) -> list[str]:
        replace_shortlist(request.study, Shortlist.model_validate_json(content), request.user)
        return [f"The models of {name} are loaded."]

    return staging.confirm(request, apply)


def _outcome(request: StudyRequest) -> dict[str, object]:
    latest = latest_analysis(request.study)
    done = latest_analysis(request.study, state=Job.State.DONE)
    shown: dict[str, object] = {"job": latest if latest != done else None}
    if done and (section := _SECTION.search((done.output(FRAGMENT) or b"").decode())):
        shown |= {
            "analysis": done,
            "stale": done.revision != request.study.revision,
            "report": section[0].replace(
                'href="./', f'href="{reverse("analysis", args=[done.pk])}'
            ),
            "downloads": [name for name in done.output_names() if name in ("report.html", *FILES)],
        }
    return shown


@study_view("results", get=Role.VIEWER, post=Role.EDITOR)
def ranking(request: StudyRequest) -> HttpResponse:
    study, posted = request.study, request.POST if request.method == "POST" else None
    if "staged" in request.POST:
        return _confirm(request)
    if "remove" in request.POST:
        replace_shortlist(study, None, request.user)
        messages.success(request, "The models are removed. Earlier analyses keep their rankings.")
        return redirect("ranking", study.slug)
    form, naming = CasesForm(posted, request.FILES or None), NamingForm(posted)
    if form.is_valid() and naming.is_valid():
        try:
            name, content = form.cleaned_data["table"]
            return _preview(request, read_cases(name, content, choice_step(study), naming.naming()))
        except InputError as error:
            # Here the command's options are fields.
            form.add_error(
                None, re.sub(r"(?<= )--([a-z-]+)", lambda at: f"“{_label(at[1])}”", str(error))
            )
    step = study.definition.step_of_type(ModelChoice)
    shortlist = stored_shortlist(study)
    return page(
        request,
        "ranking",
        form=form,
        naming=naming,
        facts=step and [fact for fact in facts_of(step, Naming()) if fact.needed],
        shortlist=shortlist,
        **(_outcome(request) if shortlist else {}),
    )
