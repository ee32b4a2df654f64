"""A study's versions, and what each one changed."""

from itertools import pairwise

from django.db.models import Count
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect

from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.changes import changed_parts, difference
from weighin.dashboard.downloads import zip_download
from weighin.dashboard.edits import announce
from weighin.fieldwork.versions import load_study
from weighin.studies.files import STUDY_FILE, check_uploaded
from weighin.studies.lifecycle import files_of
from weighin.studies.models import Role
from weighin.studies.rewriting import text_of

SUMMARISED = 20
"""How many of the newest versions the list describes. Each has to be read for that."""


@study_view("design", get=Role.VIEWER)
def versions(request: StudyRequest) -> HttpResponse:
    study = request.study
    people = dict(
        study.participants.filter(is_test=False).values_list("version").annotate(Count("pk"))
    )
    saved = study.events.filter(action__in=["created", "new version"]).order_by("-pk")
    authors = dict(saved.values_list("detail", "actor"))
    listed = list(study.versions.order_by("-pk"))
    changes = {
        later.pk: changed_parts(earlier, later)
        for later, earlier in pairwise(listed[: SUMMARISED + 1])
    }
    rows = [
        (one, authors.get(one.digest[:12]), people.get(one.pk, 0), changes.get(one.pk, []))
        for one in listed
    ]
    return page(request, "versions", rows=rows)


@study_view("design", get=Role.VIEWER, post=Role.EDITOR)
def version(request: StudyRequest, digest: str) -> HttpResponse:
    study = request.study
    found = get_object_or_404(study.versions, digest=digest)
    after = files_of(found)
    if request.method == "POST":
        again = check_uploaded(STUDY_FILE, after.files[STUDY_FILE], after.files)
        announce(request, load_study(study.slug, again, request.user))
        return redirect("versions", study.slug)
    others = study.versions.exclude(pk=found.pk).order_by("-pk")
    asked = request.GET.get("from", "")
    earlier = (asked.isalnum() and others.filter(digest=asked).first()) or others.filter(
        pk__lt=found.pk
    ).first()
    before = files_of(earlier or found)

    names = sorted({*before.files, *after.files} - {STUDY_FILE})
    return page(
        request,
        "version",
        version=found,
        earlier=earlier,
        changes=earlier and changed_parts(earlier, found),
        lines=difference(text_of(before), text_of(after)),
        tables=[name for name in names if before.files.get(name) != after.files.get(name)],
    )


@study_view("design", get=Role.VIEWER)
def version_files(request: StudyRequest, digest: str) -> StreamingHttpResponse:
    study = request.study
    files = files_of(get_object_or_404(study.versions, digest=digest)).files
    return zip_download(
        f"{study.slug}-{digest[:12]}", ((name, [data]) for name, data in files.items())
    )
