"""Puts a published questionnaire's wording in the place of a scale's stand-in items."""

from collections.abc import Callable

from weighin.errors import MissingFileError
from weighin.studies.definition import Definition


def with_published_wording(definition: Definition, read: Callable[[str], bytes]) -> Definition:
    instruments = {name: scale for name, scale in definition.scales.items() if scale.instrument}
    if not instruments:
        return definition
    data = definition.model_dump(mode="json")
    grids = [
        question
        for step in data["steps"]
        for question in step.get("questions", ())
        if "rows" in question
    ]
    for name, scale in instruments.items():
        assert scale.instrument is not None
        try:
            texts = scale.read_wording(scale.instrument.wording, read(scale.instrument.wording))
        except MissingFileError:
            texts = {}
        data["scales"][name]["instrument"]["loaded"] = bool(texts)
        for grid in grids:
            if rows := [row for row in grid["rows"] if row["id"] in texts]:
                grid["credit"] = (
                    f"Statements from {scale.instrument.name}. {scale.instrument.credit}"
                )
                for row in rows:
                    row["text"] = texts[row["id"]]
    return Definition.model_validate(data)
