"""The pieces that a form is built from.

Each moves a value between three shapes: the study file's data, the form's state, and the posted
fields. State can be incomplete or wrong, so that nothing typed is ever dropped.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from django.http import QueryDict

from weighin.dashboard.editor.naming import in_words, suggested_id
from weighin.steps.base import Json
from weighin.steps.spec import Place

UNSET: Any = object()
Problems = Sequence[tuple[Place, str]]


def below(problems: Problems, step: str | int) -> Problems:
    return [(place[1:], text) for place, text in problems if place[:1] == (step,)]


def _typed(form: QueryDict, name: str) -> str:
    return str(form.get(name, "")).replace("\r\n", "\n").replace("\0", "")


@dataclass(frozen=True, kw_only=True)
class Widget:
    template: ClassVar[str]
    label: str = ""
    help: str = ""
    required: bool = False
    default: Any = None

    def load(self, data: Any) -> Any:
        raise NotImplementedError

    def read(self, form: QueryDict, name: str) -> Any:
        return _typed(form, name)

    def dump(self, state: Any) -> Any:
        """`UNSET` leaves the key out of the file."""
        raise NotImplementedError

    def act(self, state: Any, path: Sequence[str], action: str, form: QueryDict, name: str) -> Any:
        """The state after a button was pressed on the widget at `path` below this one."""
        return state

    def show(self, state: Any, name: str, problems: Problems, focus: str) -> Json:
        """The template's variables. `focus` names what was just added or moved."""
        return {
            "widget": self,
            "name": name,
            "state": state,
            "options": [(one, in_words(one)) for one in getattr(self, "options", ())],
            "errors": [text for _, text in problems],
        }


@dataclass(frozen=True, kw_only=True)
class Text(Widget):
    template = "dashboard/editor/text.html"
    long: bool = False
    options: Sequence[str] = ()
    suggests_questions: bool = False
    nullable: bool = False
    """Whether an empty box means null, which differs from the default."""

    def load(self, data: Any) -> str:
        if data is UNSET:
            return str(self.default) if self.nullable else ""
        return (data or "") if self.long else " ".join((data or "").split("\n"))

    def dump(self, state: str) -> Any:
        if not state.strip():
            return None if self.nullable else UNSET
        return state if self.long else state.strip()


@dataclass(frozen=True, kw_only=True)
class Tick(Widget):
    template = "dashboard/editor/tick.html"

    def load(self, data: Any) -> bool:
        return (
            bool(self.default)
            if data is UNSET
            else data.lower() in ("true", "yes", "on", "1", "y", "t")
        )

    def read(self, form: QueryDict, name: str) -> bool:
        return name in form

    def dump(self, state: bool) -> Any:
        return UNSET if state == bool(self.default) else str(state).lower()


@dataclass(frozen=True, kw_only=True)
class Lines(Widget):
    """A list of plain values, one a line, or as boxes to tick if there are `options`."""

    template = "dashboard/editor/lines.html"
    options: Sequence[str] = ()

    def load(self, data: Any) -> str:
        values = (
            self.default if data is UNSET else [data] if isinstance(data, str) else data
        ) or []
        values = [option for option in self.options if option in values] if self.options else values
        return "\n".join(" ".join(str(value).split()) for value in values)

    def read(self, form: QueryDict, name: str) -> str:
        return "\n".join(form.getlist(name)) if self.options else _typed(form, name)

    def dump(self, state: str) -> Any:
        values = [line.strip() for line in state.split("\n") if line.strip()]
        return UNSET if values == (self.default or []) else values

    def show(self, state: str, name: str, problems: Problems, focus: str) -> Json:
        values = state.split("\n")
        extra = {"values": values, "rows": min(max(len(values) + 1, 3), 12)}
        return super().show(state, name, problems, focus) | extra


@dataclass(frozen=True, kw_only=True)
class Group(Widget):
    template = "dashboard/editor/group.html"
    parts: Mapping[str, Widget] = field(default_factory=dict)
    short: str = ""
    """The part that a plain value in the file stands for."""
    folds: bool = True
    """Whether optional parts that are not in use are tucked away."""

    def load(self, data: Any) -> Json:
        data = {self.short: data} if isinstance(data, str | list) else data
        given = data if isinstance(data, dict) else {}
        return {key: part.load(given.get(key, UNSET)) for key, part in self.parts.items()}

    def read(self, form: QueryDict, name: str) -> Json:
        return {key: part.read(form, f"{name}.{key}") for key, part in self.parts.items()}

    def dump(self, state: Json) -> Any:
        dumped = {key: part.dump(state[key]) for key, part in self.parts.items()}
        if "id" in dumped and self.parts["id"].required and dumped["id"] is UNSET:
            dumped["id"] = (
                suggested_id(wording)
                if (wording := state.get("title") or state.get("text"))
                else UNSET
            )
        data = {key: value for key, value in dumped.items() if value is not UNSET}
        return data[self.short] if list(data) == [self.short] else data or UNSET

    def act(
        self, state: Json, path: Sequence[str], action: str, form: QueryDict, name: str
    ) -> Json:
        if not path or (key := path[0]) not in self.parts:
            return state
        return state | {
            key: self.parts[key].act(state[key], path[1:], action, form, f"{name}.{key}")
        }

    def _in_reading_order(self) -> list[str]:
        """The wording comes before the id, which is made from it."""
        return sorted(self.parts, key=lambda key: key not in ("type", "title", "text"))

    def show(self, state: Json, name: str, problems: Problems, focus: str) -> Json:
        shown: list[Json] = []
        tucked: list[Json] = []
        for key in self._in_reading_order():
            part, own = self.parts[key], below(problems, key)
            unused = state[key] == part.load(UNSET) and not (part.required or own)
            # A long text is the page itself, and ticked boxes are in force even if never touched.
            plain = (isinstance(part, Text) and part.long) or (
                isinstance(part, Lines) and bool(part.options and state[key])
            )
            tuck = self.folds and unused and not plain and key != self.short
            (tucked if tuck else shown).append(part.show(state[key], f"{name}.{key}", own, focus))
        errors = [text for place, text in problems if not place or place[0] not in self.parts]
        shown, tucked = (shown, tucked) if shown and len(tucked) > 1 else (shown + tucked, [])
        return super().show(state, name, (), focus) | {
            "shown": shown,
            "tucked": tucked,
            "errors": errors,
        }
