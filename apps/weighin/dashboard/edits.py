"""What the forms that change a study file share."""

from collections.abc import Callable

from django import forms
from django.contrib import messages
from django.urls import reverse
from django.utils.html import format_html

from weighin.dashboard.access import StudyRequest
from weighin.errors import InputError
from weighin.fieldwork.editing import Edit
from weighin.steps.base import Json
from weighin.studies.files import MistakesError
from weighin.studies.merging import ConflictError
from weighin.studies.models import Study


def edit_of(request: StudyRequest) -> Edit:
    """From the hidden fields of `dashboard/base_version.html`."""
    given = (request.POST.get(name, "") for name in ("base", "overrides"))
    base, overrides = (digest if digest.isalnum() else "" for digest in given)
    return Edit(request.study, request.user, base, overrides)


def announce(request: StudyRequest, saved: Study) -> None:
    live = saved.state in (Study.State.OPEN, Study.State.PAUSED)
    new = saved.version != request.study.version
    text: str = "Saved."
    if live and new:
        address = reverse("version", args=[saved.slug, saved.digest])
        text = format_html(
            'Saved. Newcomers get <a href="{}?from={}">these changes</a>; people under way do not.',
            address,
            request.study.digest,
        )
    messages.success(request, text)
    before, after = request.study.definition.columns, saved.definition.columns
    reworded = [name for name, column in after.items() if before.get(name, column) != column]
    if reworded and saved.participants.filter(is_test=False).exists():
        messages.warning(
            request,
            f"People have already answered {', '.join(reworded[:5])}. Old and new answers share a "
            "column, and reports say so. If the meaning has changed, give the question a new id.",
        )


def note_conflict(request: StudyRequest, error: InputError) -> None:
    """Once they have been told, saving again prevails over that version."""
    if isinstance(error, ConflictError):
        newest = Study.objects.values_list("version__digest", flat=True).get(pk=request.study.pk)
        request.overrides = newest


def save_form(request: StudyRequest, form: forms.Form, change: Callable[[Json], object]) -> bool:
    """False leaves the reasons on the form."""
    if not form.is_valid():
        return False
    try:
        announce(request, edit_of(request).change(change))
    except InputError as error:
        note_conflict(request, error)
        listed = isinstance(error, MistakesError) and [one.text for one in error.mistakes]
        form.add_error(None, forms.ValidationError(listed or str(error).splitlines()))
        return False
    return True
