"""Shows what an upload would do before it does it."""

from collections.abc import Callable, Mapping, Sequence
from datetime import timedelta
from io import BytesIO
from typing import Any

from django.contrib import messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils import timezone

from weighin.dashboard.access import StudyRequest, back, page
from weighin.dashboard.models import StagedUpload
from weighin.dashboard.readings import Reading
from weighin.errors import InputError

EXPIRED = "That preview has expired. Upload the file again."
KEPT_FOR = timedelta(hours=1)
Apply = Callable[[str, bytes], Sequence[str]]
"""Takes a file's name and content, and says what came of it."""


def uploaded(request: StudyRequest) -> tuple[str, bytes]:
    if "table" not in request.FILES:
        raise InputError("Choose a file to load.")
    upload = request.FILES.getlist("table")[0]
    return str(upload.name), upload.read()


def _own(request: StudyRequest) -> dict[str, Any]:
    return {"study": request.study, "user": request.user, "purpose": request.path[-100:]}


def preview(request: StudyRequest, name: str, content: bytes, **shown: object) -> HttpResponse:
    """Keeps the file until `confirm`. `shown` are its `effects`, `readings` and `cautions`."""
    staged = StagedUpload.objects.create(name=name, content=content, **_own(request))
    return page(request, "upload_preview", staged=staged, **shown)


def confirm(request: StudyRequest, apply: Apply) -> HttpResponse:
    key = request.POST["staged"][:18]
    staged = StagedUpload.objects.filter(pk=key if key.isdecimal() else 0, **_own(request)).first()
    if staged is None:
        raise InputError(EXPIRED)
    if "cancel" not in request.POST:
        messages.success(request, "\n".join(apply(staged.name, bytes(staged.content))))
    staged.delete()
    return back(request)


def preview_form(
    request: HttpRequest,
    files: Mapping[str, tuple[str, bytes]],
    effects: Sequence[str],
    readings: Sequence[Reading],
) -> HttpResponse:
    """Keeps the posted form, with its files by field, until `take_form`."""
    assert request.user.is_authenticated
    staged = StagedUpload.objects.create(
        user=request.user,
        purpose=request.path[-100:],
        name=next(iter(files.values()))[0],
        content=b"".join(content for _, content in files.values()),
        form={
            "query": request.POST.urlencode(),
            "files": [(field, name, len(content)) for field, (name, content) in files.items()],
        },
    )
    context = {"staged": staged, "effects": effects, "readings": readings}
    return render(request, "dashboard/upload_preview.html", context)


def take_form(request: HttpRequest) -> tuple[QueryDict, dict[str, Any]] | None:
    """The fields and files of the form that this post confirms. None if it cancels or is too late."""
    key = request.POST["staged"][:18]
    own = StagedUpload.objects.filter(
        pk=key if key.isdecimal() else 0, user=request.user.pk, purpose=request.path[-100:]
    )
    staged = own.first()
    # Of two clicks, only one deletes it.
    if staged is None or not own.delete()[0]:
        messages.error(request, EXPIRED)
        return None
    if "cancel" in request.POST:
        return None
    content = BytesIO(staged.content)
    files = {
        field: SimpleUploadedFile(name, content.read(size))
        for field, name, size in staged.form["files"]
    }
    return QueryDict(staged.form["query"]), files


def discard_old_uploads() -> None:
    old = StagedUpload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    if old.exists():
        old.delete()
