"""The Recruit page: links, codes, screening, and opening the study."""

from functools import partial

from django.contrib import messages
from django.forms import Form
from django.http import HttpResponse

from weighin.analysis import scheduling
from weighin.dashboard.access import StudyRequest, back, has_draft, page, source_of, study_view
from weighin.dashboard.edits import announce, edit_of, save_form
from weighin.dashboard.recruit_forms import ClosingForm, PlatformForm, ScreeningForm, pasted_exit
from weighin.errors import InputError
from weighin.fieldwork import links, recruiting
from weighin.platforms.catalogue import PLATFORMS, TITLES
from weighin.studies import lifecycle
from weighin.studies.models import Role
from weighin.studies.readiness import cautions, obstacles


@study_view("recruit", get=Role.VIEWER)
def recruit(request: StudyRequest) -> HttpResponse:
    return _page(request, {})


def _page(request: StudyRequest, posted: dict[str, Form]) -> HttpResponse:
    study, origin = request.study, request.build_absolute_uri("/")
    definition = study.definition
    closing = {name: getattr(study, name) for name in ClosingForm.base_fields}
    address = links.site_address(origin)
    return page(
        request,
        "recruit",
        sources=[
            (
                source,
                links.platform_link(study, source, origin),
                posted.get(f"platform {key}") or PlatformForm(definition, source),
            )
            for key, source in definition.sources.items()
        ],
        obstacles=obstacles(definition),
        cautions=cautions(definition),
        is_local=any(f"//{host}" in address for host in ("127.0.0.1", "localhost", "[::1]")),
        platforms=TITLES,
        screening=posted.get("screening") or ScreeningForm(study, request.user),
        closing=posted.get("closing") or ClosingForm(initial=closing),
    )


@study_view("recruit", post=Role.EDITOR)
def platform(request: StudyRequest, key: str) -> HttpResponse:
    edit = edit_of(request)
    if "remove" in request.POST:
        announce(request, edit.change(partial(recruiting.remove_platform, key=key)))
        return back(request)
    seen = edit.base_files().definition
    form = PlatformForm(seen, seen.sources.get(key) or source_of(request.study, key), request.POST)
    saved = save_form(request, form, form.write)
    return back(request) if saved else _page(request, {f"platform {key}": form})


@study_view("recruit", post=Role.EDITOR)
def add_platform(request: StudyRequest) -> HttpResponse:
    if (name := request.POST.get("name")) not in TITLES:
        raise InputError("Choose a platform to add.")
    way_back = pasted_exit(PLATFORMS[str(name)], request.POST.get("way_back", "").strip())
    announce(
        request,
        edit_of(request).change(partial(recruiting.add_platform, name=name, way_back=way_back)),
    )
    return back(request)


@study_view("recruit", post=Role.EDITOR)
def screening(request: StudyRequest) -> HttpResponse:
    seen = edit_of(request).base_files().definition
    form = ScreeningForm(request.study, request.user, request.POST, seen)
    return (
        back(request)
        if save_form(request, form, form.write)
        else _page(request, {"screening": form})
    )


@study_view("recruit", post=Role.EDITOR)
def closing(request: StudyRequest) -> HttpResponse:
    form = ClosingForm(request.POST)
    if not form.is_valid():
        return _page(request, {"closing": form})
    given = form.cleaned_data
    try:
        lifecycle.schedule_closing(
            request.study, given["closes_at"], given["closes_at_target"], request.user
        )
    except InputError as error:
        form.add_error(None, str(error))
        return _page(request, {"closing": form})
    messages.success(request, "Saved.")
    return back(request)


@study_view("recruit", post=Role.EDITOR)
def change_state(request: StudyRequest, action: str) -> HttpResponse:
    acts = {"open": lifecycle.open_study, "pause": lifecycle.pause, "close": scheduling.close_study}
    if action == "open" and has_draft(request):
        raise InputError(
            "Some of your changes are not in the study yet. Under Design, finish or discard them first."
        )
    acts[action](request.study, request.user)
    return back(request)
