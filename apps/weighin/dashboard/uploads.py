"""Pages that turn uploaded files into jobs: analyses and stimulus builds."""

from typing import Any, cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from weighin.analysis import scheduling
from weighin.dashboard.forms import ChoiceFilesForm, RelianceFilesForm, StimuliForm, Upload
from weighin.jobs.queue import enqueue, jobs_of


def _queue(user: User, kind: str, form: Form, title: str = "") -> HttpResponse:
    settings = dict(form.cleaned_data)
    roles = [name for name, field in form.fields.items() if isinstance(field, Upload)]
    uploads = {role: upload for role in roles if (upload := settings.pop(role))}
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
    forms: dict[str, Form] = {}
    for kind, form_class in (
        (scheduling.CHOICES_ANALYSIS, ChoiceFilesForm),
        (scheduling.RELIANCE_ANALYSIS, RelianceFilesForm),
    ):
        forms[kind] = (
            form_class(request.POST, request.FILES)
            if request.POST.get("kind") == kind
            else form_class()
        )
        if forms[kind].is_valid():
            return _queue(user, kind, forms[kind])
    return render(request, "dashboard/analyze_files.html", forms | _earlier(user, *forms))


@login_required
def build_stimuli(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    form = (
        StimuliForm(user, request.POST, request.FILES)
        if request.method == "POST"
        else StimuliForm(user, initial=request.GET.dict())
    )
    if form.is_valid():
        return _queue(user, scheduling.STIMULI, form, "The Davidson Tweets")
    return render(
        request, "dashboard/build_stimuli.html", {"form": form} | _earlier(user, scheduling.STIMULI)
    )
