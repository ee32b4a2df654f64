"""Pages for analyses: of a study, or of uploaded files."""

import mimetypes
from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, re_path, reverse

from weighin.analysis import scheduling
from weighin.analysis.document import FRAGMENT, as_png, for_download
from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.downloads import attachment, zip_download
from weighin.dashboard.forms import SettingsForm
from weighin.jobs.models import Job
from weighin.jobs.queue import jobs_of
from weighin.steps.model_choice import ModelChoice
from weighin.studies.models import Role


def _get_job(request: HttpRequest, job_id: int) -> Job:
    return get_object_or_404(jobs_of(cast(User, request.user)), pk=job_id)


def _shown(job: Job | None) -> dict[str, object]:
    names = [name for name in job.output_names() if name != FRAGMENT] if job else []
    return {
        "analysis": job,
        "report": job
        and (job.output(FRAGMENT) or b"")
        .decode()
        .replace('href="./', f'href="{reverse("analysis", args=[job.pk])}'),
        "downloads": [name for name in names if not name.endswith(".svg")],
    }


@study_view("results", get=Role.VIEWER, post=Role.EDITOR)
def study_results(request: StudyRequest) -> HttpResponse:
    study = request.study
    latest = scheduling.latest_analysis(study)
    form = SettingsForm(request.POST or None, initial=latest.arguments if latest else None)
    if form.is_valid():
        scheduling.request_analysis(study, form.cleaned_data)
        return redirect("results", study.slug)
    if form.errors:
        messages.error(
            request, "The analysis was not started. Check its settings at the foot of the page."
        )
    done = scheduling.latest_analysis(study, state=Job.State.DONE)
    context = {
        "study": study,
        "form": form,
        "has_choices": study.definition.step_of_type(ModelChoice) is not None,
        "job": latest if latest != done else None,
        "stale": done and done.revision != study.revision,
        "earlier": study.jobs.filter(kind=scheduling.STUDY_ANALYSIS, state=Job.State.DONE).order_by(
            "-pk"
        )[1:21],
    }
    return page(request, "results", **context, **_shown(done))


@login_required
def analysis_page(request: HttpRequest, job_id: int) -> HttpResponse:
    job = _get_job(request, job_id)
    done = job.state == Job.State.DONE
    context = {
        "study": job.study,
        "job": None if done else job,
        "stale": job.kind == scheduling.STUDY_ANALYSIS
        and job.study
        and job.revision != job.study.revision,
    }
    return render(request, "dashboard/results.html", context | _shown(job if done else None))


@login_required
def analysis_file(request: HttpRequest, job_id: int, name: str) -> HttpResponse:
    content = _get_job(request, job_id).output(name.replace(".png", ".svg"))
    if content is None:
        raise Http404
    content = as_png(content) if name.endswith(".png") else content
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return HttpResponse(content, content_type=kind, headers=attachment(name))


@login_required
def analysis_archive(request: HttpRequest, job_id: int) -> StreamingHttpResponse:
    job = _get_job(request, job_id)
    title = f"{job.study.slug}-results" if job.study else "results"
    return zip_download(
        title, for_download((name, job.output(name) or b"") for name in job.output_names())
    )


study_patterns = [path("", study_results, name="results")]
job_patterns = [
    path("", analysis_page, name="analysis"),
    path("all.zip", analysis_archive, name="analysis-archive"),
    re_path(r"^(?P<name>[\w.-]+)$", analysis_file, name="analysis-file"),
]
