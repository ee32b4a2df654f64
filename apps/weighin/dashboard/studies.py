"""Pages for listing and adding studies."""

from typing import cast

from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from weighin.analysis import scheduling
from weighin.dashboard.access import StudyRequest, study_view
from weighin.dashboard.forms import CopyForm, NewStudyForm
from weighin.errors import InputError
from weighin.fieldwork.models import Outcome, Participant
from weighin.fieldwork.versions import create_study
from weighin.jobs.models import Job
from weighin.studies.models import Role, Study
from weighin.studies.team import studies_of

NEXT_STOP = {Study.State.DRAFT: "design", Study.State.CLOSED: "results"}


@login_required
def study_list(request: HttpRequest) -> HttpResponse:
    studies = list(studies_of(cast(User, request.user)).order_by("slug"))
    people = Participant.objects.filter(study__in=studies, is_test=False)
    counts = list(people.values_list("study", "outcome").annotate(Count("pk")))
    rows = [
        (
            study,
            sum(count for key, _, count in counts if key == study.pk),
            sum(
                count
                for key, outcome, count in counts
                if (key, outcome) == (study.pk, Outcome.COMPLETE)
            ),
        )
        for study in studies
    ]
    rehearsing = Job.objects.filter(
        study__in=studies, kind=scheduling.REHEARSAL, state__in=Job.UNFINISHED
    )
    context = {"studies": rows, "job": rehearsing.order_by("pk").first()}
    return render(request, "dashboard/study_list.html", context)


@study_view("monitor", get=Role.VIEWER)
def study_home(request: StudyRequest) -> HttpResponse:
    study = request.study
    stop = (
        "results" if study.rehearsal_of_id else NEXT_STOP.get(Study.State(study.state), "monitor")
    )
    return redirect(stop, study.slug)


@login_required
def add_study(request: HttpRequest) -> HttpResponse:
    user, posted = cast(User, request.user), request.method == "POST"
    copying = "origin" in request.POST
    copy = CopyForm(user, request.POST if copying else None, initial=request.GET.dict())
    upload = NewStudyForm(request.POST, request.FILES) if posted and not copying else NewStudyForm()
    form = copy if copying else upload
    if form.is_valid():
        try:
            study = create_study(form.cleaned_data["slug"], form.checked(), user)
            return redirect("design", study.slug)
        except InputError as error:
            form.add_error(None, ValidationError(str(error).splitlines()))
    return render(request, "dashboard/add_study.html", {"form": upload, "copy": copy})
