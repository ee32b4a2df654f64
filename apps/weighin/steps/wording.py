"""The interface's own words, in the study's language."""

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import yaml

_FOLDER = Path(__file__).parent / "languages"
LANGUAGES = sorted(path.stem for path in _FOLDER.glob("*.yaml"))
BLANK = re.compile(r"\{(\w+)\}")


class Phrase(NamedTuple):
    """Something to say, before the language is known."""

    key: str
    values: Mapping[str, object] = {}


class Words(dict[str, str]):
    def say(self, key: str, **values: object) -> str:
        return BLANK.sub(lambda blank: str(values.get(blank[1], blank[0])), self[key])


@cache
def shipped(language: str) -> Words:
    """English stands in for a language that is not shipped."""
    base = language.split("-", maxsplit=1)[0].lower()
    path = _FOLDER / f"{base if base in LANGUAGES else 'en'}.yaml"
    return Words(yaml.load(path.read_text("utf-8"), yaml.BaseLoader))
