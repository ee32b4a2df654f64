"""Pages for listing, adding and running studies."""

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from weighin.analysis import scheduling
from weighin.analysis.stimuli.corpus import DAVIDSON_LABELS
from weighin.dashboard.downloads import zip_download
from weighin.dashboard.forms import ExampleForm, NewStudyForm, RehearsalForm, StudyUploadForm
from weighin.errors import InputError
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import export_files
from weighin.fieldwork import links
from weighin.fieldwork.counts import count_participants
from weighin.fieldwork.models import Flag, Outcome
from weighin.fieldwork.versions import load_study, swap_table
from weighin.jobs.models import Job
from weighin.rehearsal.simulation import check_request
from weighin.steps.labelling import Labelling
from weighin.studies import lifecycle
from weighin.studies.files import EXAMPLES, check_uploaded, read_study
from weighin.studies.materials import material_notes, swappable_tables
from weighin.studies.models import Study, Version


def get_study(slug: str) -> Study:
    return get_object_or_404(Study.objects.select_related("version"), slug=slug)


@login_required
def study_list(request: HttpRequest) -> HttpResponse:
    real = Q(participants__is_test=False)
    studies = Study.objects.select_related("version").annotate(
        began=Count("participants", filter=real),
        complete=Count("participants", filter=real & Q(participants__outcome=Outcome.COMPLETE)),
    )
    rehearsing = Job.objects.filter(kind=scheduling.REHEARSAL, state__in=Job.UNFINISHED).order_by(
        "pk"
    )
    return render(
        request,
        "dashboard/study_list.html",
        {"studies": studies.order_by("slug"), "job": rehearsing.first()},
    )


def _load_upload(form: StudyUploadForm, slug: str, current: Version | None = None) -> Study | None:
    """Tables that are not uploaded again are taken from the current version."""
    files = (lifecycle.files_of(current).files if current else {}) | form.cleaned_data[
        "study_files"
    ]
    try:
        return load_study(slug, check_uploaded(form.study_name, files[form.study_name], files))
    except InputError as error:
        form.add_error(None, ValidationError(str(error).splitlines()))
        return None


@login_required
def add_study(request: HttpRequest) -> HttpResponse:
    form = NewStudyForm(request.POST, request.FILES) if request.method == "POST" else NewStudyForm()
    if form.is_valid():
        slug = form.cleaned_data["slug"].lower()
        if Study.objects.filter(slug=slug).exists():
            form.add_error(
                "slug",
                "A study has this name. Choose another, or upload a new version on its page.",
            )
        elif _load_upload(form, slug):
            return redirect("study", slug)
    return render(request, "dashboard/add_study.html", {"form": form, "examples": ExampleForm()})


@login_required
@require_POST
def add_example(request: HttpRequest) -> HttpResponse:
    form = ExampleForm(request.POST)
    if not form.is_valid():
        return redirect("add-study")
    example = slug = form.cleaned_data["example"]
    copies = 1
    while Study.objects.filter(slug=slug).exists():
        copies += 1
        slug = f"{example}-{copies}"
    load_study(slug, read_study(EXAMPLES[example]))
    return redirect("study", slug)


@login_required
def study_page(request: HttpRequest, slug: str) -> HttpResponse:
    study = get_study(slug)
    upload = StudyUploadForm()
    if request.method == "POST":
        upload = StudyUploadForm(request.POST, request.FILES)
        if upload.is_valid() and (loaded := _load_upload(upload, slug, study.version)):
            changed = loaded.version != study.version
            messages.success(
                request,
                "New participants get the new version."
                if changed
                else "That file changes nothing.",
            )
            return redirect("study", slug)
    counts, origin = count_participants(study), request.build_absolute_uri("/")
    labelling = study.definition.step_of_type(Labelling)
    last_job = study.jobs.order_by("-pk").first()
    context = {
        "study": study,
        "counts": counts,
        "outcomes": [
            (Outcome(name).label, count)
            for name, count in counts.outcomes.items()
            if count or name in (Outcome.COMPLETE, Outcome.IN_PROGRESS)
        ],
        "entry_link": links.entry_link(study, origin),
        "platform_link": links.platform_link(study, origin),
        "preview_key": links.preview_key(study),
        "unfilled": Flag.objects.filter(participant__study=study, name="unfilled_id").count(),
        "job": last_job if last_job and last_job.state != Job.State.DONE else None,
        "analysis": scheduling.latest_analysis(study, state=Job.State.DONE),
        "versions": study.versions.order_by("-pk").annotate(
            people=Count("participants", filter=Q(participants__is_test=False))
        ),
        "upload": upload,
        "notes": material_notes([study.definition]),
        "fits_davidson": labelling
        and set(map(str.lower, labelling.labels)) == set(DAVIDSON_LABELS),
        "tables": swappable_tables(study.definition),
        "rehearsal_form": RehearsalForm(),
    }
    return render(request, "dashboard/study.html", context)


@login_required
@require_POST
def act(request: HttpRequest, slug: str, action: str) -> HttpResponse:
    study = get_study(slug)
    try:
        if action == "open":
            lifecycle.open_study(study)
        elif action == "close":
            scheduling.close_study(study)
        elif (form := RehearsalForm(request.POST)).is_valid():
            check_request(study, form.cleaned_data["participants"])
            scheduling.request_rehearsal(study, form.cleaned_data["participants"])
        else:
            raise InputError(str(form.errors["participants"][0]))
    except InputError as error:
        messages.error(request, str(error))
    return redirect("study", slug)


@login_required
@require_POST
def swap(request: HttpRequest, slug: str, role: str) -> HttpResponse:
    try:
        if "table" not in request.FILES:
            raise InputError("Choose a file to load.")
        swap_table(get_study(slug), role, request.FILES.getlist("table")[0].read())
        messages.success(request, "The table is loaded. New participants get the new version.")
    except InputError as error:
        messages.error(request, str(error))
    return redirect("study", slug)


@login_required
def export(request: HttpRequest, slug: str) -> StreamingHttpResponse:
    options = {name: name in request.GET for name in ("everyone", "with_ids")}
    return zip_download(f"{slug}-data", export_files(Snapshot(get_study(slug)), **options))


@login_required
def version_files(request: HttpRequest, slug: str, digest: str) -> StreamingHttpResponse:
    files = lifecycle.files_of(get_object_or_404(get_study(slug).versions, digest=digest)).files
    return zip_download(f"{slug}-{digest[:12]}", ((name, [data]) for name, data in files.items()))
