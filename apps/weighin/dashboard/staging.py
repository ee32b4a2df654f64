"""Shows what an upload would do before it does it."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.utils import timezone

from weighin.dashboard.access import StudyRequest, back, page
from weighin.dashboard.models import StagedUpload
from weighin.errors import InputError

KEPT_FOR = timedelta(hours=1)
Apply = Callable[[str, bytes], Sequence[str]]
"""Takes a file's name and content, and says what came of it."""


def preview_then_apply(request: StudyRequest, apply: Apply) -> HttpResponse:
    """The preview is the real thing, rolled back."""
    own = {"study": request.study, "user": request.user, "purpose": request.path[-100:]}
    if (key := request.POST.get("staged", "")).isdecimal():
        staged = StagedUpload.objects.filter(pk=key[:18], **own).first()
        if staged is None:
            raise InputError("That preview has expired. Upload the file again.")
        if "cancel" not in request.POST:
            messages.success(request, "\n".join(apply(staged.name, bytes(staged.content))))
        staged.delete()
        return back(request)
    if "table" not in request.FILES:
        raise InputError("Choose a file to load.")
    upload = request.FILES.getlist("table")[0]
    name, content = str(upload.name), upload.read()
    with transaction.atomic():
        effects = apply(name, content)
        transaction.set_rollback(True)
    staged = StagedUpload.objects.create(name=name, content=content, **own)
    return page(request, "upload_preview", staged=staged, effects=effects)


def discard_old_uploads() -> None:
    old = StagedUpload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    if old.exists():
        old.delete()
