"""Widgets for lists and mappings, whose entries can be added, moved and removed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from django.http import QueryDict

from weighin.dashboard.editor.naming import in_words
from weighin.dashboard.editor.widgets import UNSET, Group, Lines, Problems, Widget, below
from weighin.errors import InputError
from weighin.steps.base import Json

MAX_ENTRIES = 1000
Entry = tuple[str, Any]
"""Its kind, and its state."""


def rearrange(entries: list[Any], place: int, action: str) -> None:
    entry = entries.pop(place)
    if action != "remove":
        entries.insert(max(place + {"up": -1, "down": 1}.get(action, 0), 0), entry)


@dataclass(frozen=True, kw_only=True)
class Entries(Widget):
    template = "dashboard/editor/entries.html"
    kinds: Mapping[str, Widget]
    """By `type`. A list of one kind of thing has the empty key alone."""

    def load(self, data: Any) -> Any:
        kinds = [item.get("type", "") if "" not in self.kinds else "" for item in _listed(data)]
        return [
            (kind, self.kinds[kind].load(item))
            for kind, item in zip(kinds, _listed(data), strict=True)
        ]

    def read(self, form: QueryDict, name: str) -> Any:
        kinds = [kind for kind in form.getlist(f"{name}:kind")[:MAX_ENTRIES] if kind in self.kinds]
        return [
            (kind, self.kinds[kind].read(form, f"{name}.{at}")) for at, kind in enumerate(kinds)
        ]

    def dump(self, state: Any) -> Any:
        dumped = [(kind, self.kinds[kind].dump(entry)) for kind, entry in state]
        items = [({} if data is UNSET else data, kind) for kind, data in dumped]
        return [{"type": kind, **data} if kind else data for data, kind in items] or UNSET

    def blank(self, kind: str) -> Entry:
        return kind, self.kinds[kind].load({"type": kind} if kind else UNSET)

    def act(self, state: Any, path: Sequence[str], action: str, form: QueryDict, name: str) -> Any:
        entries = list(state)
        if not path:
            kind = str(form.get(f"{name}:new", ""))
            return (
                [*entries, self.blank(kind)] if action == "add" and kind in self.kinds else entries
            )
        if path[0] in map(str, range(len(entries))):
            kind, entry = entries[place := int(path[0])]
            if len(path) == 1 and action in ("up", "down", "remove"):
                rearrange(entries, place, action)
            else:
                entries[place] = (
                    kind,
                    self.kinds[kind].act(entry, path[1:], action, form, f"{name}.{place}"),
                )
        return entries

    def problems_of(self, problems: Problems, place: int, entry: Any) -> Problems:
        return below(problems, place)

    def show(self, state: Any, name: str, problems: Problems, focus: str) -> Json:
        rows = []
        for place, (kind, entry) in enumerate(state):
            own, here = self.problems_of(problems, place, entry), f"{name}.{place}"
            newest = focus == name and place == len(state) - 1
            rows.append(
                {
                    "kind": kind,
                    "kind_name": in_words(kind),
                    "name": here,
                    "summary": _summary(entry) or f"Entry {place + 1}",
                    "open": bool(own) or newest or f"{focus}.".startswith(f"{here}."),
                    "focus": newest,
                    "field": self.kinds[kind].show(entry, here, own, focus),
                }
            )
        errors = [text for place, text in problems if not place]
        kinds = [(kind, in_words(kind)) for kind in self.kinds]
        shown = {"rows": rows, "errors": errors, "kinds": kinds}
        return super().show(state, name, (), focus) | shown


def _listed(data: Any) -> list[Any]:
    return data if isinstance(data, list) else []


def _match(state: Any) -> str:
    """What a rule asks of an answer. Empty for anything but a rule."""
    if not isinstance(state, dict):
        return ""
    asked = [
        lead + " or ".join(filter(None, state[key].split("\n")))
        for key, lead in (("any_of", ""), ("at_least", "at least "), ("at_most", "at most "))
        if state.get(key)
    ]
    return " and ".join(asked)


def _summary(state: Any) -> str:
    if isinstance(state, dict):
        if state.get("key") and (match := _match(state.get("value"))):
            return f"{state['key']} is {match}"
        words = (state.get(key) for key in ("key", "label", "text", "title", "name", "id"))
        return next((word for word in words if word and isinstance(word, str)), "")
    return " and ".join(_summary(entry) for _, entry in state) if isinstance(state, list) else ""


@dataclass(frozen=True, kw_only=True)
class ShortEntries(Entries):
    """Typed one a line, for as long as every entry is a plain value."""

    @property
    def _lines(self) -> Lines:
        return Lines(label=self.label, help=self.help, required=self.required)

    def load(self, data: Any) -> Any:
        plain = all(isinstance(item, str) for item in _listed(data))
        return self._lines.load(data) if plain else super().load(data)

    def read(self, form: QueryDict, name: str) -> Any:
        return self._lines.read(form, name) if name in form else super().read(form, name)

    def dump(self, state: Any) -> Any:
        return self._lines.dump(state) if isinstance(state, str) else super().dump(state)

    def act(self, state: Any, path: Sequence[str], action: str, form: QueryDict, name: str) -> Any:
        if isinstance(state, str):
            return super().load(self._lines.dump(state))
        return super().act(state, path, action, form, name)

    def show(self, state: Any, name: str, problems: Problems, focus: str) -> Json:
        if isinstance(state, str):
            return self._lines.show(state, name, problems, focus) | {"expandable": True}
        return super().show(state, name, problems, focus)


@dataclass(frozen=True, kw_only=True)
class Pairs(Entries):
    """A mapping, as a list of groups of `key` and `value`."""

    @classmethod
    def of(cls, key: Widget, value: Widget, **about: Any) -> "Pairs":
        return cls(kinds={"": Group(parts={"key": key, "value": value}, folds=False)}, **about)

    def load(self, data: Any) -> Any:
        items = data.items() if isinstance(data, dict) else ()
        return super().load([{"key": key, "value": value} for key, value in items])

    def dump(self, state: Any) -> Any:
        data: Json = {}
        for pair in filter(None, _listed(super().dump(state))):
            key = pair.get("key", "")
            if not key or key in data:
                fault = f"“{key}” is there twice" if key else "an entry has no name"
                raise InputError(
                    f"Under {self.label or 'a rule'}, {fault}. Give each its own name."
                )
            data[key] = pair.get("value", {})
        return data or UNSET

    def problems_of(self, problems: Problems, place: int, entry: Any) -> Problems:
        own = below(problems, entry["key"].strip())
        return [(("value", *rest) if rest else (), text) for rest, text in own]
