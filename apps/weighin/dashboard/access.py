"""Every page about a study passes through here, and says which role it needs."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, HttpResponseNotAllowed
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme

from weighin.dashboard.models import Draft
from weighin.errors import InputError
from weighin.fieldwork.recruiting import sources_to_pay
from weighin.studies.models import Role, Study
from weighin.studies.recruitment import Recruitment
from weighin.studies.team import require

View = Callable[..., HttpResponseBase]
TABS = {
    "design": "Design",
    "rehearse": "Rehearse",
    "recruit": "Recruit",
    "monitor": "Monitor",
    "results": "Results",
    "export": "Export",
    "pay": "Pay",
    "team": "Team",
}
REHEARSAL_TABS = ("monitor", "results", "export")


class StudyRequest(HttpRequest):
    user: User
    study: Study
    role: Role
    tab: str
    overrides: str | None
    """See `Edit.overrides`."""


def study_view(
    tab: str, *, get: Role | None = None, post: Role | None = None
) -> Callable[[View], View]:
    """The view gets a `StudyRequest`. An `InputError` from a post is shown where it came from."""

    def decorate(view: View) -> View:
        @login_required
        @wraps(view)
        def guarded(request: Any, slug: str, **arguments: Any) -> HttpResponseBase:
            study = Study.objects.select_related("version").filter(slug=slug).first()
            needed = {"GET": get, "HEAD": get, "POST": post}.get(request.method)
            request.role = require(request.user, study, needed or Role.VIEWER)
            if needed is None:
                return HttpResponseNotAllowed(["GET"] * bool(get) + ["POST"] * bool(post))
            if study and study.rehearsal_of and tab not in REHEARSAL_TABS:
                return redirect(tab, study.rehearsal_of.slug)
            request.study, request.tab = study, tab
            try:
                return view(request, **arguments)
            except InputError as error:
                messages.error(request, str(error))
                return back(request) if request.method == "POST" else redirect("study", slug)

        return guarded

    return decorate


def back(request: StudyRequest) -> HttpResponse:
    target = request.POST.get("next", "")
    safe = url_has_allowed_host_and_scheme(target, None) and target.startswith("/")
    return redirect(target) if safe else redirect(request.tab, request.study.slug)


def page(request: StudyRequest, template: str, **context: object) -> HttpResponse:
    """A page under the study's tabs."""
    study = request.study
    tabs = [
        (name, label)
        for name, label in TABS.items()
        if (name in REHEARSAL_TABS or not study.rehearsal_of_id)
        and (name != "pay" or request.role >= Role.EDITOR)
    ]
    frame = {
        "study": study,
        "tabs": tabs,
        "tab": request.tab,
        "can_edit": request.role >= Role.EDITOR,
        "has_draft": has_draft(request),
        "is_owner": request.role >= Role.OWNER,
    }
    return render(request, f"dashboard/{template}.html", frame | context)


def has_draft(request: StudyRequest) -> bool:
    return Draft.objects.filter(study=request.study, user=request.user).exists()


def source_of(study: Study, key: str) -> Recruitment:
    if source := study.definition.sources.get(key) or sources_to_pay(study).get(key):
        return source
    raise Http404
