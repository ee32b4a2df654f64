"""A version's files, without what would let a stranger claim payment or pass as a tester."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from weighin.studies.definition import Definition
from weighin.studies.files import STUDY_FILE
from weighin.studies.lifecycle import files_of
from weighin.studies.models import Version
from weighin.studies.yaml_text import parse_yaml
from weighin.tables.reader import encoding_of

# Listing what stays keeps a setting that is added later from leaking.
PUBLIC_ABOUT_PLATFORMS = ("name", "id", "reward", "currency", "minimum_hourly", "require_id")
# An end page's wording often spells out a code or an address.
PRIVATE_PARTS = ("endings", "bar_studies")
PROSE = ("title", "text", "hint")
REMOVED = "(removed)"


def shareable_files(version: Version) -> dict[str, bytes]:
    files = files_of(version).files
    source = files[STUDY_FILE]
    # Reading it as data also drops the comments, which can hold anything.
    data: Any = parse_yaml(source.decode(encoding_of(STUDY_FILE, source))).data
    data = {key: value for key, value in data.items() if key not in PRIVATE_PARTS}
    for platform in filter(None, [data.get("platform"), *(data.get("platforms") or ())]):
        for key in platform.keys() - PUBLIC_ABOUT_PLATFORMS:
            del platform[key]
    if secrets := sorted(set(_secrets(version.definition)), key=len, reverse=True):
        data = _scrubbed(data, re.compile(rf"(?<!\w)({'|'.join(map(re.escape, secrets))})(?!\w)"))
    text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True)
    return files | {STUDY_FILE: text.encode()}


def _secrets(definition: Definition) -> Iterator[str]:
    for source in definition.sources.values():
        yield from source.testers
        for way in source.exits.values():
            yield from filter(None, (way.code, way.url))


def _scrubbed(value: Any, secret: re.Pattern[str], key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _scrubbed(part, secret, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_scrubbed(part, secret) for part in value]
    return secret.sub(REMOVED, value) if value and key in PROSE else value
