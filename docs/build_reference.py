"""Rewrites the tables at the foot of study-file.md from the schema. `make reference` runs it."""

from pathlib import Path

from weighin.steps.base import Step
from weighin.steps.questions import Question
from weighin.studies.definition import Definition

PAGE = Path(__file__).with_name("study-file.md")
MARKER = "<!-- The rest is generated from the schema by `make reference`. -->\n"
TYPES = {
    "string": "text",
    "integer": "whole number",
    "number": "number",
    "boolean": "true or false",
}


def describe(schema):
    if "$ref" in schema:
        name = schema["$ref"].rsplit("/", 1)[1]
        return f"[{name}](#{name.lower()})"
    if options := schema.get("anyOf") or schema.get("oneOf"):
        return " or ".join(describe(option) for option in options if option.get("type") != "null")
    if values := schema.get("enum") or ([schema["const"]] if "const" in schema else None):
        return " or ".join(f"`{value}`" for value in values)
    if schema["type"] == "array":
        return f"list of {describe(schema['items'])}"
    if schema["type"] == "object":
        value = schema.get("additionalProperties") or next(
            iter(schema["patternProperties"].values())
        )
        return f"name: {describe(value)}"
    limits = (
        f", {schema['minimum']} to {schema['maximum']}"
        if {"minimum", "maximum"} <= schema.keys()
        else ""
    )
    return TYPES[schema["type"]] + limits


def default(name, field, schema):
    if name in schema.get("required", ()):
        return "required"
    value = field.get("default")
    if value in (None, "", []) or isinstance(value, dict):
        return ""
    return (
        ", ".join(value)
        if isinstance(value, list)
        else str(value).replace("True", "true").replace("False", "false")
    )


def table(title, schema, names):
    lines = [
        f"### {title}",
        "",
        schema.get("description", ""),
        "",
        "| Key | Value | Default | Meaning |",
        "|---|---|---|---|",
    ]
    for name in names:
        field = schema["properties"][name]
        lines.append(
            f"| `{name}` | {describe(field)} | {default(name, field, schema)} | {field.get('description', '')} |"
        )
    return "\n".join(lines) + "\n"


def reference():
    top = Definition.model_json_schema()
    parts = top["$defs"]
    tables, order = [table("Top level", top, top["properties"])], []
    for kind, base in (("step", Step), ("question", Question)):
        schema = base.model_json_schema() | {"description": f"Every {kind} has these."}
        tables.append(
            table(f"Any {kind}", schema, [name for name in base.model_fields if name != "type"])
        )
        for name in descendants(base):
            if name in parts:
                order.append(name)
                own = [
                    key
                    for key in parts[name]["properties"]
                    if key == "type" or key not in base.model_fields
                ]
                tables.append(table(name, parts[name], own))
    tables += [
        table(name, part, part["properties"]) for name, part in parts.items() if name not in order
    ]
    return "\n" + "\n".join(tables)


def descendants(base):
    return sorted(
        name for kind in base.__subclasses__() for name in (kind.__name__, *descendants(kind))
    )


def page():
    return PAGE.read_text("utf-8").split(MARKER)[0] + MARKER + reference()


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
