"""The Design page: the study's outline, its materials and its versions."""

from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404

from weighin.analysis.stimuli.corpus import DAVIDSON_LABELS
from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.downloads import zip_download
from weighin.dashboard.staging import preview_then_apply
from weighin.fieldwork.versions import swap_table
from weighin.steps.labelling import Labelling
from weighin.studies import lifecycle
from weighin.studies.materials import material_notes, swappable_tables
from weighin.studies.models import Role


@study_view("design", get=Role.VIEWER)
def design(request: StudyRequest, part: str = "") -> HttpResponse:
    definition = request.study.definition
    labelling = definition.step_of_type(Labelling)
    return page(
        request,
        "design",
        notes=material_notes([definition]),
        fits_davidson=labelling and set(map(str.lower, labelling.labels)) == set(DAVIDSON_LABELS),
        tables=swappable_tables(definition),
    )


@study_view("design", post=Role.EDITOR)
def swap(request: StudyRequest, role: str) -> HttpResponse:
    def load(name: str, content: bytes) -> list[str]:
        definition = swap_table(request.study, role, content, request.user).definition
        return [
            *(note.text for note in material_notes([definition])),
            "Newcomers get the new table.",
        ]

    return preview_then_apply(request, load)


@study_view("design", get=Role.VIEWER)
def version_files(request: StudyRequest, digest: str) -> StreamingHttpResponse:
    study = request.study
    files = lifecycle.files_of(get_object_or_404(study.versions, digest=digest)).files
    return zip_download(
        f"{study.slug}-{digest[:12]}", ((name, [data]) for name, data in files.items())
    )
