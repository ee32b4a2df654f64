"""Pages for analyses: of a study, or of uploaded files."""

import mimetypes
from typing import cast

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path, re_path, reverse
from django.views.decorators.http import require_POST

from weighin.analysis import scheduling
from weighin.analysis.bundle import BUNDLE
from weighin.analysis.document import FRAGMENT, as_png, for_download
from weighin.analysis.settings import is_exploratory, settings_in_words
from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.downloads import attachment, zip_download
from weighin.dashboard.ranking import ranking
from weighin.dashboard.rerun_form import RerunForm
from weighin.jobs.models import Job
from weighin.jobs.queue import jobs_of, retry
from weighin.payments import remote
from weighin.steps.model_choice import ModelChoice
from weighin.studies.log import record
from weighin.studies.models import Role
from weighin.studies.team import require

HOME_TABS = {scheduling.REHEARSAL: "rehearse", **dict.fromkeys(remote.HANDLERS, "pay")}
"""Where to follow the jobs that make no report."""
ANALYSES_A_PAGE = 20


def _get_job(request: HttpRequest, job_id: int) -> Job:
    return get_object_or_404(jobs_of(cast(User, request.user)), pk=job_id)


def shown_report(job: Job | None) -> dict[str, object]:
    names = [name for name in job.output_names() if name != FRAGMENT] if job else []
    return {
        "analysis": job,
        "report": job
        and (job.output(FRAGMENT) or b"")
        .decode()
        .replace('href="./', f'href="{reverse("analysis", args=[job.pk])}'),
        "downloads": [name for name in names if not name.endswith(".svg")],
        "bundle": BUNDLE if BUNDLE in names else None,
    }


def _history(request: StudyRequest) -> dict[str, object]:
    analyses = scheduling.analyses_of(request.study).select_related("user")
    shown = Paginator(analyses, ANALYSES_A_PAGE).get_page(request.GET.get("page"))
    rows = [(job, is_exploratory(job.arguments), settings_in_words(job.arguments)) for job in shown]
    return {"history": rows, "pages": shown}


def _study_page(
    request: StudyRequest, done: Job | None, pending: Job | None, form: RerunForm
) -> HttpResponse:
    study, subject = request.study, done or pending
    return page(
        request,
        "results",
        form=form,
        can_rank=study.definition.step_of_type(ModelChoice) is not None,
        job=pending,
        main=scheduling.latest_analysis(study, state=Job.State.DONE),
        subject=subject,
        settings=subject and settings_in_words(subject.arguments),
        exploratory=subject and is_exploratory(subject.arguments),
        stale=done and done.revision != study.revision,
        **_history(request),
        **shown_report(done),
    )


@study_view("results", get=Role.VIEWER, post=Role.EDITOR)
def study_results(request: StudyRequest) -> HttpResponse:
    study = request.study
    latest = scheduling.latest_analysis(study)
    posted = request.POST if request.method == "POST" else None
    form = RerunForm(study, posted, latest.arguments if latest else None)
    if form.is_valid():
        job = scheduling.request_analysis(study, form.settings(), request.user)
        if is_exploratory(job.arguments):
            return redirect("analysis", job.pk)
        return redirect("results", study.slug)
    if form.errors:
        messages.error(
            request, "The analysis was not started. Check its settings at the foot of the page."
        )
    done = scheduling.latest_analysis(study, state=Job.State.DONE)
    return _study_page(request, done, latest if latest != done else None, form)


@study_view("results", get=Role.VIEWER)
def _under_tabs(request: StudyRequest, done: Job | None, pending: Job | None) -> HttpResponse:
    job = cast(Job, done or pending)
    if job.kind != scheduling.STUDY_ANALYSIS:
        return page(request, "results", job=pending, **shown_report(done))
    return _study_page(request, done, pending, RerunForm(request.study, None, job.arguments))


@login_required
def analysis_page(request: HttpRequest, job_id: int) -> HttpResponseBase:
    job = _get_job(request, job_id)
    done, pending = (job, None) if job.state == Job.State.DONE else (None, job)
    if job.study and (tab := HOME_TABS.get(job.kind)):
        return redirect(tab, job.study.slug)
    if job.study:
        return _under_tabs(request, job.study.slug, done=done, pending=pending)
    return render(request, "dashboard/results.html", {"job": pending} | shown_report(done))


@login_required
@require_POST
def try_again(request: HttpRequest, job_id: int) -> HttpResponse:
    job, user = _get_job(request, job_id), cast(User, request.user)
    if job.study:
        require(user, job.study, Role.EDITOR)
    return redirect("analysis", retry(job, user).pk if job.can_retry else job.pk)


def _log_download(request: HttpRequest, job: Job, what: str) -> None:
    if job.study:
        record(job.study, cast(User, request.user), "exported", f"{what} of analysis {job.pk}")


@login_required
def analysis_file(request: HttpRequest, job_id: int, name: str) -> HttpResponse:
    job = _get_job(request, job_id)
    content = job.output(name.replace(".png", ".svg"))
    if content is None:
        raise Http404
    _log_download(request, job, name)
    content = as_png(content) if name.endswith(".png") else content
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    return HttpResponse(content, content_type=kind, headers=attachment(name))


@login_required
def analysis_archive(request: HttpRequest, job_id: int) -> StreamingHttpResponse:
    job = _get_job(request, job_id)
    if job.state != Job.State.DONE:
        raise Http404
    _log_download(request, job, "every file")
    title = f"{job.study.slug}-results" if job.study else "results"
    return zip_download(
        title, for_download((name, job.output(name) or b"") for name in job.output_names())
    )


study_patterns = [
    path("", study_results, name="results"),
    path("ranking/", ranking, name="ranking"),
]
job_patterns = [
    path("", analysis_page, name="analysis"),
    path("again/", try_again, name="try-again"),
    path("all.zip", analysis_archive, name="analysis-archive"),
    re_path(r"^(?P<name>[\w.-]+)$", analysis_file, name="analysis-file"),
]
