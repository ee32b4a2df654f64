"""The Rehearse page."""

from django.contrib import messages
from django.http import HttpResponse

from weighin.analysis import scheduling
from weighin.analysis.planning.jobs import latest_plan, request_plan
from weighin.dashboard.access import StudyRequest, back, page, study_view
from weighin.dashboard.rehearse_forms import PlanForm, RehearsalForm
from weighin.dashboard.results import shown_report
from weighin.fieldwork import links
from weighin.jobs.models import Job
from weighin.rehearsal.simulation import check_request
from weighin.studies.models import Role, Study


@study_view("rehearse", get=Role.VIEWER, post=Role.EDITOR)
def rehearse(request: StudyRequest) -> HttpResponse:
    study, posted = request.study, request.POST if request.method == "POST" else None
    planning, plan_job = "plan" in request.POST, latest_plan(study)
    form = RehearsalForm(study.definition, None if planning else posted)
    plan_form = PlanForm(
        study.definition,
        posted if planning else None,
        plan_job.arguments["options"] if plan_job else {},
    )
    if form.is_valid():
        participants, seed = form.cleaned_data["participants"], form.cleaned_data["seed"]
        check_request(study, participants)
        scheduling.request_rehearsal(study, participants, seed, form.plant())
        return back(request)
    if plan_form.is_valid():
        request_plan(study, plan_form.given(), request.user)
        return back(request)
    if plan_form.errors:
        messages.error(request, "The plan was not started. Check its settings below.")
    rehearsal = Study.objects.select_related("version").filter(rehearsal_of=study).first()
    plan = latest_plan(study, state=Job.State.DONE)
    return page(
        request,
        "rehearse",
        form=form,
        job=study.jobs.filter(kind=scheduling.REHEARSAL).order_by("-pk").first(),
        rehearsal=rehearsal,
        outdated=rehearsal and rehearsal.digest != study.digest,
        preview_key=links.preview_key(study),
        plan_form=plan_form,
        plan_job=plan_job,
        plan_outdated=plan and plan.arguments["digest"] != study.digest,
        **shown_report(plan),
    )
