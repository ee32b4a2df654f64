"""Ids for steps and questions whose author gave none, and words for the file's own names."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from django.utils.text import slugify

from weighin.steps.spec import RESERVED_NAMES

_KINDS = {
    "single": "single choice",
    "multiple": "multiple choice",
    "likert": "rating scale",
    "text": "free text",
}


def in_words(option: str) -> str:
    return _KINDS.get(option, option.replace("_", " "))


class _Suggested(str):
    """May still be numbered, unlike one that was typed."""


def suggested_id(wording: str) -> str:
    name = "_".join(slugify(wording).split("-")[:5])[:40].strip("_")
    return _Suggested(name if name[:1].isalpha() else f"item_{name}".strip("_"))


def ids_in(data: Any) -> Iterator[str]:
    if isinstance(data, dict):
        yield from [data["id"]] if "id" in data and type(data["id"]) is str else ()
        data = list(data.values())
    for entry in data if isinstance(data, list) else ():
        yield from ids_in(entry)


def with_free_ids(data: Any, elsewhere: set[str]) -> Any:
    taken = {*elsewhere, *ids_in(data), *RESERVED_NAMES}

    def settle(value: Any) -> Any:
        if isinstance(value, _Suggested):
            names = (f"{value}_{number}" if number > 1 else f"{value}" for number in count(1))
            taken.add(name := str(next(name for name in names if name not in taken)))
            return name
        if isinstance(value, dict):
            return {key: settle(entry) for key, entry in value.items()}
        return list(map(settle, value)) if isinstance(value, list) else value

    return settle(data)
