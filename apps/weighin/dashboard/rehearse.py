"""The Rehearse page."""

from django.http import HttpResponse

from weighin.analysis import scheduling
from weighin.dashboard.access import StudyRequest, back, page, study_view
from weighin.dashboard.forms import RehearsalForm
from weighin.fieldwork import links
from weighin.rehearsal.simulation import check_request
from weighin.studies.models import Role, Study


@study_view("rehearse", get=Role.VIEWER, post=Role.EDITOR)
def rehearse(request: StudyRequest) -> HttpResponse:
    study = request.study
    form = RehearsalForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        check_request(study, form.cleaned_data["participants"])
        scheduling.request_rehearsal(study, **form.cleaned_data)
        return back(request)
    rehearsal = Study.objects.select_related("version").filter(rehearsal_of=study).first()
    job = study.jobs.filter(kind=scheduling.REHEARSAL).order_by("-pk").first()
    return page(
        request,
        "rehearse",
        form=form,
        job=job,
        rehearsal=rehearsal,
        outdated=rehearsal and rehearsal.digest != study.digest,
        preview_key=links.preview_key(study),
    )
