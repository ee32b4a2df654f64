"""Pages that turn uploaded files into jobs: analyses and stimulus builds."""

from collections.abc import Callable
from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from weighin.analysis import scheduling
from weighin.analysis.of_files import File
from weighin.analysis.stimuli.corpus import read_corpus
from weighin.dashboard import readings
from weighin.dashboard.forms import ChoiceFilesForm, RelianceFilesForm, StimuliForm, Upload
from weighin.dashboard.staging import preview_form, take_form
from weighin.errors import InputError
from weighin.jobs.queue import enqueue, jobs_of

ANALYSES = {
    scheduling.CHOICES_ANALYSIS: (ChoiceFilesForm, readings.of_choice_files),
    scheduling.RELIANCE_ANALYSIS: (RelianceFilesForm, readings.of_reliance_files),
}


def _uploads(form: Form) -> dict[str, File]:
    roles = [name for name, field in form.fields.items() if isinstance(field, Upload)]
    return {role: upload for role in roles if (upload := form.cleaned_data[role])}


def _preview(
    request: HttpRequest,
    form: Form,
    read: Callable[[dict[str, File]], list[readings.Reading]],
    *effects: str,
) -> HttpResponse | None:
    """None if a file cannot be read, and the form then says why."""
    files = _uploads(form)
    try:
        return preview_form(request, files, effects, read(files))
    except InputError as error:
        for line in str(error).splitlines():
            form.add_error(None, line)
        return None


def _queue(user: User, kind: str, form: Form, title: str = "") -> HttpResponse:
    settings = {
        name: value
        for name, value in form.cleaned_data.items()
        if not isinstance(form.fields[name], Upload)
    }
    uploads = _uploads(form)
    names = {role: name for role, (name, _) in uploads.items()}
    study = settings.pop("study", None)
    arguments = settings | {"title": next(iter(names.values()), title), "names": names}
    job = enqueue(
        kind,
        arguments,
        study=study,
        user=user,
        inputs={role: content for role, (_, content) in uploads.items()},
    )
    return redirect("analysis", job.pk)


def _earlier(user: User, *kinds: str) -> dict[str, Any]:
    return {"earlier": jobs_of(user).filter(kind__in=kinds).order_by("-pk")[:20]}


@login_required
def analyze_files(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    confirming = "staged" in request.POST
    posted = take_form(request) if confirming else (request.POST, request.FILES)
    if posted is None:
        return redirect(request.path)
    forms: dict[str, Form] = {}
    for kind, (form_class, read) in ANALYSES.items():
        form = forms[kind] = form_class(*posted) if posted[0].get("kind") == kind else form_class()
        if form.is_valid():
            # An analysis changes no study, so the preview of a familiar file may be unticked.
            if confirming or "preview" not in request.POST:
                return _queue(user, kind, form)
            if preview := _preview(request, form, read):
                return preview
    return render(request, "dashboard/analyze_files.html", forms | _earlier(user, *forms))


def _preview_corpus(request: HttpRequest, form: StimuliForm) -> HttpResponse | None:
    given = form.cleaned_data

    def read(files: dict[str, File]) -> list[readings.Reading]:
        name, content = files["corpus"]
        corpus = read_corpus(name, content, given["text_column"], given["label_column"])
        return [readings.of_corpus(name, corpus)]

    effects = (
        [f"Once built, these stimuli replace those of {study.slug} for new participants."]
        if (study := given["study"])
        else []
    )
    return _preview(request, form, read, *effects)


@login_required
def build_stimuli(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    confirming = "staged" in request.POST
    posted = take_form(request) if confirming else (request.POST, request.FILES)
    if posted is None:
        return redirect(request.path)
    form = (
        StimuliForm(user, *posted)
        if request.method == "POST"
        else StimuliForm(user, initial=request.GET.dict())
    )
    if form.is_valid():
        if confirming or not _uploads(form):
            return _queue(user, scheduling.STIMULI, form, "The Davidson Tweets")
        if preview := _preview_corpus(request, form):
            return preview
    return render(
        request, "dashboard/build_stimuli.html", {"form": form} | _earlier(user, scheduling.STIMULI)
    )
