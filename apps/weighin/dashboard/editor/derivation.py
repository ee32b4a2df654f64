"""Turns the study file's JSON Schema into widgets, so that no step type needs a form of its own."""

import re
from collections.abc import Collection
from dataclasses import replace
from functools import cache
from typing import Any

from weighin.dashboard.editor.entries import Entries, Pairs, ShortEntries
from weighin.dashboard.editor.widgets import Group, Lines, Text, Tick, Widget
from weighin.steps.base import Json
from weighin.steps.wording import shipped
from weighin.studies.definition import Definition

LONGEST_LINE = 1000
SCALARS = ("string", "integer", "number")
# For the lists that a study often starts without, where a bare Add button would teach nothing.
_LESSONS = {
    "factors": (
        "Add a factor, such as framing, with levels such as gain and loss. Each person gets one "
        "level of each. To show a step to one level only, name the factor under the step's Show if."
    ),
    "groups": (
        "Add a group for each question by which to compare the segments, such as age. "
        "Its answers can be merged, as into younger and older."
    ),
    "scales": (
        "Add a scale, such as trust, and list the ids of its rating questions. "
        "Each person's mean is compared between the conditions."
    ),
    "quotas": (
        "Add a quota, such as students. Say which answers put someone in it, and how many places "
        "it has. Once they are taken, such people leave as over quota."
    ),
}


@cache
def _schema() -> Json:
    return Definition.model_json_schema()


def label_for(key: str) -> str:
    return key.replace("_", " ").capitalize()


def _resolved(schema: Json) -> Json:
    """Without references, and without the alternative of being null."""
    if options := schema.get("anyOf"):
        rest = {key: value for key, value in schema.items() if key != "anyOf"}
        return _resolved(options[0]) | rest | {"nullable": {"type": "null"} in options}
    if "$ref" in schema:
        rest = {key: value for key, value in schema.items() if key != "$ref"}
        return {**_schema()["$defs"][schema["$ref"].rsplit("/", 1)[1]], **rest}
    return schema


def derive(schema: Json, label: str = "", *, required: bool = False) -> Widget:
    schema = _resolved(schema)
    text = re.sub(r"\[([^\]]+)\]\([^)]+\)", r"\1", schema.get("description", "")).replace("`", "")
    default = schema.get("default")
    about: Json = {
        "label": label,
        "help": text * bool(label),
        "required": required,
        "default": default,
    }
    if schema["type"] == "boolean":
        return Tick(**about)
    if schema["type"] in SCALARS:
        nullable = bool(schema.get("nullable")) and default is not None
        about["help"] = about["help"].replace("null turns", "Empty turns")
        return Text(
            long=schema.get("maxLength", 0) > LONGEST_LINE,
            options=schema.get("enum", ()),
            suggests_questions=schema.get("names") == "question",
            nullable=nullable,
            **about,
        )
    return _list(schema["items"], about) if schema["type"] == "array" else _mapping(schema, about)


def _list(item: Json, about: Json) -> Widget:
    if "discriminator" in item:
        references = item["discriminator"]["mapping"]
        return Entries(
            kinds={kind: derive({"$ref": to}) for kind, to in references.items()}, **about
        )
    item = _resolved(item)
    if item["type"] in SCALARS:
        return Lines(options=item.get("enum", ()), **about)
    return (ShortEntries if "short" in item else Entries)(kinds={"": derive(item)}, **about)


def _mapping(schema: Json, about: Json) -> Widget:
    if "properties" in schema:
        needed = set(schema.get("required", ())) - set(schema.get("implied", ()))
        parts = {
            key: derive(part, label_for(key), required=key in needed)
            for key, part in schema["properties"].items()
            if "const" not in part
        }
        return Group(parts=parts, short=schema.get("short", ""), **about)
    value = schema.get("additionalProperties") or next(iter(schema["patternProperties"].values()))
    if keys := schema.get("propertyNames", {}).get("enum"):
        return Group(
            parts={key: replace(derive(value), label=label_for(key)) for key in keys}, **about
        )
    is_rule = schema.get("names") == "question"
    key = Text(label="Question" if is_rule else "Name", suggests_questions=is_rule, required=True)
    inner = derive(value)
    return Pairs.of(
        key, inner if isinstance(inner, Group) else replace(inner, label="Values"), **about
    )


@cache
def step_widgets() -> dict[str, Widget]:
    steps = derive(_schema()["properties"]["steps"])
    assert isinstance(steps, Entries)
    return dict(steps.kinds)


def step_description(kind: str) -> str:
    reference: Any = _schema()["properties"]["steps"]["items"]["discriminator"]["mapping"][kind]
    return str(_resolved({"$ref": reference})["description"]).replace("`", "")


def _with_standard_text(page: Widget, standard: str) -> Widget:
    assert isinstance(page, Group)
    text = replace(page.parts["text"], help=f"Left empty, it reads: “{standard}”")
    return replace(page, parts={**page.parts, "text": text})


def top_level(keys: Collection[str], language: str) -> Group:
    properties, needed = _schema()["properties"], _schema()["required"]
    parts = {key: derive(properties[key], label_for(key), required=key in needed) for key in keys}
    if isinstance(rules := parts.get("exclusions"), Group):
        # The page is named for them, and a rule that is on by default must not be out of sight.
        parts["exclusions"] = replace(rules, label="", help="", folds=False)
    if isinstance(endings := parts.get("endings"), Group):
        pages = {
            outcome: _with_standard_text(page, shipped(language)[f"{outcome}_text"])
            for outcome, page in endings.parts.items()
        }
        parts["endings"] = replace(endings, label="", help="", parts=pages)
    for key in parts.keys() & _LESSONS:
        parts[key] = replace(parts[key], help=_LESSONS[key])
    if "words" in parts:
        words = {
            key: Text(label=label_for(key), default=text) for key, text in shipped(language).items()
        }
        parts["words"] = Group(parts=words, folds=False)
    return Group(parts=parts, folds=False)
