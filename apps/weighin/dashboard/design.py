"""The Design page: the study's outline and materials, and its file as text."""

from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect

from weighin.analysis.stimuli.corpus import DAVIDSON_LABELS
from weighin.dashboard import readings, staging
from weighin.dashboard.access import StudyRequest, back, page, study_view
from weighin.dashboard.changes import difference
from weighin.dashboard.editor import parts
from weighin.dashboard.editor.derivation import label_for, step_widgets
from weighin.dashboard.editor.drafts import Workbench
from weighin.dashboard.editor.entries import rearrange
from weighin.dashboard.edits import announce, edit_of, note_conflict
from weighin.dashboard.preview import first_pages
from weighin.errors import InputError
from weighin.fieldwork.editing import Edit
from weighin.fieldwork.versions import swap_table
from weighin.steps.labelling import Labelling
from weighin.studies.files import MistakesError
from weighin.studies.lifecycle import files_of, find_study
from weighin.studies.materials import material_notes, swappable_tables
from weighin.studies.models import Role
from weighin.studies.rewriting import text_of
from weighin.tables.reader import encoding_of


@study_view("design", get=Role.VIEWER, post=Role.EDITOR)
def design(request: StudyRequest) -> HttpResponse:
    study, bench = request.study, Workbench(request.study, request.user)
    if request.method == "POST":
        _rearrange(request, bench)
        return back(request)
    definition = study.definition
    labelling = definition.step_of_type(Labelling)
    positions = first_pages(definition)
    return page(
        request,
        "design",
        steps=[
            (step, label_for(step["type"]), positions.get(step["id"]))
            for step in bench.data["steps"]
        ],
        kinds=[(kind, label_for(kind)) for kind in step_widgets() if kind != "consent"],
        sections=parts.SECTIONS,
        draft=bench.kept,
        lines=bench.kept and difference(text_of(files_of(bench.kept.base)), bench.kept.text),
        mistakes=[
            (*parts.page_for(study.slug, bench.data, one.place), one.text)
            for one in bench.mistakes()
        ],
        notes=material_notes([definition]),
        fits_davidson=labelling and set(map(str.lower, labelling.labels)) == set(DAVIDSON_LABELS),
        tables=swappable_tables(definition),
    )


def _rearrange(request: StudyRequest, bench: Workbench) -> None:
    action, _, target = request.POST.get("action", "").partition(" ")
    if action == "discard":
        bench.discard()
        return
    if action != "publish":
        place = parts.step_place(bench.data, target)
        if not place or (place, action) == (1, "up"):
            raise InputError(
                "The consent step stays first." if place is not None else "That step is gone."
            )
        rearrange(bench.data["steps"], place, action)
    try:
        announce(request, bench.save(target if action == "publish" else ""))
    except MistakesError:
        # The page lists them, each with a link.
        return


@study_view("design", get=Role.VIEWER, post=Role.EDITOR)
def source(request: StudyRequest) -> HttpResponse:
    bench = Workbench(request.study, request.user)
    text, errors, lines = bench.draft.text, [], set()
    if request.method == "POST":
        text = request.POST.get("text", "").replace("\r\n", "\n")
        try:
            files = {str(one.name): one.read() for one in request.FILES.getlist("files")}
            for name in [name for name in files if name.lower().endswith((".yaml", ".yml"))]:
                content = files.pop(name)
                text = content.decode(encoding_of(name, content)).replace("\r\n", "\n")
            given = edit_of(request)
            attached = {**bench.edit().new_files, **files}
            saved = Edit(
                request.study, request.user, given.base, given.overrides, attached
            ).replace_text(text)
        except MistakesError as error:
            errors = [(line, message) for line, message, _ in error.mistakes]
            lines = {line for line, _ in errors}
        except InputError as error:
            note_conflict(request, error)
            errors = [(0, message) for message in str(error).splitlines()]
        else:
            bench.discard()
            announce(request, saved)
            return redirect("source", request.study.slug)
    numbered = list(enumerate(text.split("\n"), start=1))
    quoted = dict(numbered)
    return page(
        request,
        "source",
        text=text,
        base=request.POST.get("base") or bench.draft.base.digest,
        draft=bench.kept,
        errors=[(line, message, quoted.get(line, "")) for line, message in errors],
        numbers=[(number, number in lines) for number, _ in numbered],
    )


@study_view("design", post=Role.EDITOR)
def swap(request: StudyRequest, role: str) -> HttpResponse:
    def load(name: str, content: bytes) -> list[str]:
        definition = swap_table(request.study, role, content, request.user).definition
        return [
            *(note.text for note in material_notes([definition])),
            "Newcomers get the new table.",
        ]

    if "staged" in request.POST:
        return staging.confirm(request, load)
    file = staging.uploaded(request)
    # The preview is the real thing, rolled back.
    with transaction.atomic():
        effects = load(*file)
        reading = readings.of_study_table(find_study(request.study.slug).definition, role)
        transaction.set_rollback(True)
    return staging.preview(request, *file, effects=effects, readings=[reading])
