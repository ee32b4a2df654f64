"""The page that edits one step or section."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.text import slugify

from weighin.dashboard.access import StudyRequest, page, study_view
from weighin.dashboard.editor import parts
from weighin.dashboard.editor.drafts import Workbench
from weighin.dashboard.editor.naming import ids_in, with_free_ids
from weighin.dashboard.editor.widgets import UNSET, Problems
from weighin.dashboard.edits import announce
from weighin.dashboard.preview import first_pages
from weighin.errors import InputError
from weighin.steps.base import Json
from weighin.steps.images import IMAGE_TYPES, fingerprint
from weighin.steps.spec import Place
from weighin.studies.files import MAX_TABLE_BYTES, Mistake, MistakesError
from weighin.studies.merging import ConflictError, merged
from weighin.studies.models import Role

ROOT = "f"


@study_view("design", get=Role.EDITOR, post=Role.EDITOR)
def edit_section(request: StudyRequest, part: str) -> HttpResponse:
    bench = Workbench(request.study, request.user)
    return _edit(request, bench, parts.section(part, bench.data))


@study_view("design", get=Role.EDITOR, post=Role.EDITOR)
def edit_step(request: StudyRequest, step: str) -> HttpResponse:
    bench = Workbench(request.study, request.user)
    place = parts.step_place(bench.data, step)
    # If someone has removed the step meanwhile, the form still knows what it was.
    kind = request.POST.get("kind", "") if place is None else bench.data["steps"][place]["type"]
    return _edit(request, bench, parts.step(kind, step))


@study_view("design", get=Role.EDITOR, post=Role.EDITOR)
def add_step(request: StudyRequest) -> HttpResponse:
    kind, before = (request.GET.get(name, "") for name in ("type", "before"))
    if not kind:
        raise Http404
    return _edit(request, Workbench(request.study, request.user), parts.step(kind, before=before))


def _normal(part: parts.Part, data: Any) -> Json:
    """As the form would write it if nothing were touched."""
    dumped = part.widget.dump(part.widget.load(data))
    return {} if dumped is UNSET else dict(dumped)


def _as_written(new: Any, normal: Any, written: Any) -> Any:
    """Whatever was not changed keeps the spelling and order that it has in the file."""
    if repr(new) == repr(normal):
        return written
    if isinstance(new, dict) and isinstance(normal, dict) and isinstance(written, dict):
        kept = {key: value for key, value in written.items() if key in new or key not in normal}
        ordered = [key for key in new if key in normal] == [key for key in normal if key in new]
        changed = {
            key: _as_written(value, normal[key], written[key])
            if key in normal and key in written
            else value
            for key, value in new.items()
        }
        return kept | changed if ordered else changed
    if isinstance(new, list) and isinstance(normal, list) and isinstance(written, list):
        pairs = zip(normal, written, strict=False)
        named = {
            one["id"]: (one, was) for one, was in pairs if isinstance(one, dict) and "id" in one
        }
        return [
            _as_written(one, *named[one["id"]])
            if isinstance(one, dict) and one.get("id") in named
            else one
            for one in new
        ]
    return new


def _edit(request: StudyRequest, bench: Workbench, part: parts.Part) -> HttpResponse:
    written = part.get(bench.data)
    current = _normal(part, written)
    if request.method != "POST":
        problems = _own_problems(part, _place_of(part, bench), bench.mistakes())
        return _form(request, bench, part, part.widget.load(written), current, problems)

    state, opened = part.widget.read(request.POST, ROOT), current
    with suppress(ValueError, TypeError, RecursionError):
        opened = dict(json.loads(request.POST.get("opened", "")))
    action, _, target = request.POST.get("action", "").partition(" ")
    if target:
        state = part.widget.act(state, target.split(".")[1:], action, request.POST, ROOT)
        dropped: Problems = [((), "Choose the file again, just before you save.")] * bool(
            request.FILES
        )
        return _form(request, bench, part, state, opened, dropped, _focus(action, target))
    try:
        _attach(request, bench, state)
        mine = with_free_ids(part.widget.dump(state), {*ids_in(bench.data)} - {*ids_in(written)})
        if written is UNSET and opened:
            messages.info(request, "Someone removed this step meanwhile. It is back, at the end.")
            current = opened
        forced = request.POST.get("overrides") == repr(current)
        joined = merged(opened, {} if mine is UNSET else mine, current, prefer_mine=forced)
        where = part.put(
            bench.data, _as_written(joined, current, current if written is UNSET else written)
        )
    except InputError as error:
        request.overrides = repr(current) if isinstance(error, ConflictError) else ""
        return _form(
            request, bench, part, state, opened, [((), line) for line in str(error).splitlines()]
        )
    return _save(request, bench, part, where)


def _focus(action: str, target: str) -> str:
    """A list gets the focus in its new entry. Otherwise it is only kept in view."""
    return (
        target
        if action == "add"
        else f"{target if action == 'expand' else target.rpartition('.')[0]}.-"
    )


def _save(request: StudyRequest, bench: Workbench, part: parts.Part, where: Place) -> HttpResponse:
    slug = request.study.slug
    try:
        announce(request, saved := bench.save())
    except MistakesError as error:
        if _own_problems(part, where, error.mistakes):
            return redirect(parts.page_for(slug, bench.data, where)[1] if where else request.path)
    except InputError:
        # The Design page says why the draft is waiting.
        pass
    else:
        if "preview" in request.POST and where:
            position = first_pages(saved.definition).get(bench.data["steps"][where[1]]["id"], 0)
            return redirect(reverse("preview", args=[slug], query={"page": position}))
    return redirect("design", slug)


def _place_of(part: parts.Part, bench: Workbench) -> Place:
    if not isinstance(part, parts.StepPart):
        return ()
    place = parts.step_place(bench.data, part.id)
    return ("steps", -1 if place is None else place)


def _own_problems(part: parts.Part, where: Place, mistakes: list[Mistake]) -> Problems:
    return [
        (place[len(where) :], text.removeprefix(f"{place[-1]}: "))
        for _, text, place in mistakes
        if place[: len(where)] == where and part.holds(place)
    ]


def _attach(request: StudyRequest, bench: Workbench, state: Json) -> None:
    """An image goes at the end of the step's text. A table is named by whoever uploads it."""
    for upload in request.FILES.getlist("attachment")[:1]:
        path = PurePath(str(upload.name))
        suffix = path.suffix.lower()
        name = f"{slugify(path.stem)[:60] or 'file'}{suffix}"
        if (upload.size or 0) > MAX_TABLE_BYTES:
            raise InputError(f"“{name}” is over the limit of {MAX_TABLE_BYTES / 1e6:g} MB.")
        content, taken = upload.read(), bench.edit().tables()
        # Another step may use a different file of the same name.
        if taken.get(name, content) != content:
            name = f"{name.removesuffix(suffix)}-{fingerprint(content)[:8]}{suffix}"
        if suffix in IMAGE_TYPES and "text" in state:
            description = " ".join(
                request.POST.get("description", "").translate({91: 40, 93: 41}).split()
            )
            if not description:
                raise InputError(
                    "Describe the image for people who cannot see it, and choose it again."
                )
            if f"]({name})" not in state["text"]:
                state["text"] = f"{state['text'].rstrip()}\n\n![{description}]({name})\n".lstrip()
        elif suffix == ".json" and "prior" in state:
            state["prior"] = name
        elif "stimuli" in state:
            state["stimuli"] = name
        else:
            raise InputError(f"Attach an image that ends in {', '.join(IMAGE_TYPES)}.")
        bench.attach({name: content})


def _question_ids(data: Json) -> Iterator[str]:
    yield from data.get("factors") or {}
    for step in data["steps"]:
        for question in step.get("questions", ()):
            yield from (row.get("id", "") for row in question.get("rows") or [question])


def _field_count(state: Any) -> int:
    values = state.values() if isinstance(state, dict) else state
    return sum(map(_field_count, values)) if isinstance(state, dict | list | tuple) else 1


def _form(
    request: StudyRequest,
    bench: Workbench,
    part: parts.Part,
    state: Json,
    opened: Json,
    problems: Problems,
    focus: str = "",
) -> HttpResponse:
    if _field_count(state) > 0.9 * settings.DATA_UPLOAD_MAX_NUMBER_FIELDS and not request.POST:
        messages.error(
            request, "This part has too many fields for one form. Edit it here, or split it."
        )
        return redirect("source", request.study.slug)
    return page(
        request,
        "editor/part",
        part=part,
        field=part.widget.show(state, ROOT, [one for one in problems if one[0]], focus),
        problems=[text for _, text in problems],
        opened=json.dumps(opened),
        question_ids=_question_ids(bench.data),
        is_step=isinstance(part, parts.StepPart),
        takes_table="stimuli" in state,
    )
