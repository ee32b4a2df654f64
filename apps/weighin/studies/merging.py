"""Joins two people's edits of one study file."""

from collections.abc import Iterator
from typing import Any

from weighin.errors import InputError

_ABSENT: Any = object()
Where = tuple[str, ...]


class ConflictError(InputError):
    """Both changed the same setting."""


def merged(base: Any, mine: Any, theirs: Any, *, prefer_mine: bool = False) -> Any:
    conflicts: list[str] = []
    result = _merge(base, mine, theirs, (), conflicts)
    if conflicts and not prefer_mine:
        lead = "Someone else has changed the same settings since you opened this page."
        last = "Your changes are still here. Save again to put them in the place of theirs."
        raise ConflictError("\n".join([lead, *conflicts, last]))
    return result


def _merge(base: Any, mine: Any, theirs: Any, where: Where, conflicts: list[str]) -> Any:
    # By repr, since the order of keys is part of the meaning.
    if repr(mine) == repr(base):
        return theirs
    if repr(theirs) in (repr(base), repr(mine)):
        return mine
    if base is _ABSENT and type(mine) is type(theirs) is dict:
        base = {}
    keyed = [_keyed(side) for side in (base, mine, theirs)]
    if None not in keyed and type(base) is type(mine) is type(theirs):
        sides = [side for side in keyed if side is not None]
        entries = {
            key: _merge(*(side.get(key, _ABSENT) for side in sides), (*where, key), conflicts)  # type: ignore[call-arg]
            for key in _order(*map(list, sides))
        }
        kept = {key: entry for key, entry in entries.items() if entry is not _ABSENT}
        return kept if isinstance(mine, dict) else list(kept.values())
    now = "removed it" if theirs is _ABSENT else f"made it “{str(theirs)[:200]}”"
    conflicts.append(f"{' › '.join(where)}: they {now}.")
    return mine


def _keyed(value: Any) -> dict[str, Any] | None:
    """A mapping, or a list whose entries have names."""
    if isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
        named = {entry.get("id") or entry.get("name"): entry for entry in value}
        return named if len(named) == len(value) and None not in named else None
    return value if isinstance(value, dict) else None


def _order(base: list[str], mine: list[str], theirs: list[str]) -> Iterator[str]:
    """Mine if I reordered anything, else theirs. The other's entries follow their neighbours."""
    reordered = [key for key in mine if key in base] != [key for key in base if key in mine]
    order, other = (mine.copy(), theirs) if reordered else (theirs.copy(), mine)
    for place, key in enumerate(other):
        if key not in order:
            order.insert(order.index(other[place - 1]) + 1 if place else 0, key)
    return iter(order)
