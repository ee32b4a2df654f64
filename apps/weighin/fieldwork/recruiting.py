"""A study's platforms, and the changes to its file that concern them."""

import re
from statistics import median_low

from django.utils.text import slugify

from weighin.errors import InputError, suggest
from weighin.steps.base import Json
from weighin.studies.exclusions import as_number
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

MOST_GROUPS = 12


def sources_to_pay(study: Study) -> dict[str, Recruitment]:
    """The current ones, then any that was removed after people had come from it."""
    sources = dict(study.definition.sources)
    for version in study.versions.order_by("-pk"):
        for key, source in version.definition.sources.items():
            if key not in sources and version.participants.filter(source=key).exists():
                sources[key] = source
    return sources


def find_source(study: Study, key: str | None) -> Recruitment:
    """Without a key, the study's first."""
    sources = sources_to_pay(study)
    if key and key not in sources:
        raise InputError(f"“{study.slug}” does not recruit from “{key}”. {suggest(key, sources)}")
    return sources[key or next(iter(sources))]


def platform_entries(data: Json) -> list[Json]:
    """The file's list of platforms. A lone `platform` is turned into one first."""
    if not data.get("platforms"):
        lone = data.get("platform") or {"name": "none"}
        for outcome, ending in list((data.get("endings") or {}).items()):
            if way := {key: ending.pop(key) for key in ("code", "url") if key in ending}:
                lone.setdefault("exits", {}).setdefault(outcome, way)
            if not ending:
                del data["endings"][outcome]
        entries = list(data.items())
        data.clear()
        for key, value in entries:
            if key in ("platform", "platforms", "steps"):
                data["platforms"] = [lone]
            if key not in ("platform", "platforms") and (value or key != "endings"):
                data[key] = value
    platforms: list[Json] = data["platforms"]
    return platforms


def _key(entry: Json) -> str:
    return str(entry.get("id") or entry.get("name", "none")).lower()


def platform_entry(data: Json, key: str) -> Json:
    entry = next((entry for entry in platform_entries(data) if _key(entry) == key), None)
    if entry is None:
        raise InputError("The study no longer recruits from this platform.")
    return entry


def add_platform(data: Json, name: str, way_back: Json) -> None:
    entries = platform_entries(data)
    keys = set(map(_key, entries))
    number = next(number for number in range(2, len(keys) + 3) if f"{name}_{number}" not in keys)
    entries.append({"name": name} | ({"id": f"{name}_{number}"} if name in keys else {}))
    entries[-1] |= {"exits": {"complete": way_back}} if way_back else {}


def remove_platform(data: Json, key: str) -> None:
    entries = platform_entries(data)
    if len(entries) == 1:
        raise InputError(
            "A study needs a source of participants. Add another before removing this."
        )
    entries.remove(platform_entry(data, key))


def add_imported_group(groups: Json, study: Study, column: str) -> None:
    name = re.sub(r"^(?![a-z])", "column_", slugify(column).replace("-", "_"))[:40]
    while name in groups or name == "participant":
        name += "_imported"
    groups[name] = _grouping(study, column)


def _grouping(study: Study, column: str) -> Json:
    """An imported column as an attribute of the lift table. Numbers are split at their median."""
    rows = study.submissions.exclude(participant=None).values_list("attributes", flat=True)
    values = [attributes[column] for attributes in rows if column in attributes]
    numbers = [number for number in map(as_number, values) if number is not None]
    if len(numbers) < len(values) or len(set(numbers)) <= MOST_GROUPS:
        return {"imported": column}
    middle = f"{median_low(numbers):.15g}"
    halves = {f"up to {middle}": {"at_most": middle}, f"over {middle}": {"at_least": middle}}
    return {"imported": column, "merge": halves}
