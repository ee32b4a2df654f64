"""The pieces of a study file that are edited on one page each."""

import re
from dataclasses import dataclass
from typing import Any

from django.http import Http404
from django.urls import reverse

from weighin.dashboard.editor.derivation import label_for, step_description, step_widgets, top_level
from weighin.dashboard.editor.widgets import UNSET, Widget
from weighin.errors import InputError
from weighin.steps.base import Json
from weighin.steps.spec import Place
from weighin.studies.definition import Definition

# Title, what it is for, and its keys.
SECTIONS = {
    "factors": ("Conditions", "Factors whose levels are dealt out evenly.", ["factors"]),
    "exclusions": ("Exclusion rules", "Who is left out of the analysis.", ["exclusions"]),
    "groups": ("Groups", "Answers merged into a few groups, for the lift table.", ["groups"]),
    "scales": ("Scales", "Ratings that are averaged and compared.", ["scales", "demographics"]),
    "quotas": ("Quotas", "Caps on kinds of participant.", ["quotas"]),
    "endings": ("End pages", "Your own text for each way of leaving.", ["endings"]),
    "words": ("Interface words", "Buttons, errors and notices, in any language.", ["words"]),
    "platforms": (
        "Platforms",
        "Every setting of the crowd platforms. Recruit has the usual ones.",
        ["platforms", "platform", "captcha"],
    ),
}
_PLACED = {"format", "steps", *(key for _, _, keys in SECTIONS.values() for key in keys)}
_GENERAL = [key for key in Definition.model_fields if key not in _PLACED]
SECTIONS = {
    "settings": ("Settings", "Title, language, contact, length and signals.", _GENERAL),
    **SECTIONS,
}


@dataclass(frozen=True)
class Part:
    title: str
    purpose: str
    widget: Widget

    def get(self, data: Json) -> Any:
        raise NotImplementedError

    def put(self, data: Json, value: Json) -> Place:
        """Returns where it went."""
        raise NotImplementedError

    def holds(self, place: Place) -> bool:
        return True


@dataclass(frozen=True)
class Section(Part):
    keys: list[str]

    def get(self, data: Json) -> Json:
        return {key: data[key] for key in self.keys if key in data}

    def put(self, data: Json, value: Json) -> Place:
        for key in self.keys:
            if key in value:
                data[key] = value[key]
            else:
                data.pop(key, None)
        return ()

    def holds(self, place: Place) -> bool:
        return bool(place) and place[0] in self.keys


@dataclass(frozen=True)
class StepPart(Part):
    kind: str
    id: str
    """Empty for a step that is being added."""
    before: str = ""
    """The step in front of which a new one goes."""

    def get(self, data: Json) -> Any:
        return data["steps"][place] if (place := step_place(data, self.id)) is not None else UNSET

    def put(self, data: Json, value: Json) -> Place:
        steps, step = data["steps"], {"type": self.kind, **value}
        name = step.get("id", "")
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or (
            name != self.id and step_place(data, name) is not None
        ):
            raise InputError(
                "Give this step a title, and an id of its own: lower-case letters, digits and underscores."
            )
        if (place := step_place(data, self.id)) is None:
            steps.insert(place := step_place(data, self.before) or len(steps), step)
        steps[place] = step
        return "steps", place


def step_place(data: Json, step_id: str) -> int | None:
    return next((at for at, step in enumerate(data["steps"]) if step["id"] == step_id), None)


def section(name: str, data: Json) -> Section:
    if name not in SECTIONS:
        raise Http404
    title, purpose, keys = SECTIONS[name]
    # The short form for one platform is shown only where the file uses it.
    keys = [key for key in keys if key != ("platforms" if data.get("platform") else "platform")]
    return Section(title, purpose, top_level(keys, data.get("language") or "en"), keys)


def step(kind: str, step_id: str = "", before: str = "") -> StepPart:
    if kind not in step_widgets():
        raise Http404
    title = f"{label_for(kind)} step" if step_id else f"New {label_for(kind).lower()} step"
    return StepPart(title, step_description(kind), step_widgets()[kind], kind, step_id, before)


def page_for(slug: str, data: Json, place: Place) -> tuple[str, str]:
    """The name and address of the page on which a mistake can be put right."""
    match place:
        case ("steps", int(at), *_) if at < len(data["steps"]):
            one = data["steps"][at]
            return one.get("title") or one["id"], reverse("edit-step", args=[slug, one["id"]])
    name = next(
        (name for name, (_, _, keys) in SECTIONS.items() if place and place[0] in keys), None
    )
    if name is None:
        return "", ""
    return SECTIONS[name][0], reverse("edit-part", args=[slug, name])
