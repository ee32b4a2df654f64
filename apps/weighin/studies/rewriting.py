"""Changes a study file's data, and keeps the comments and layout of the rest."""

import io
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
from functools import partial
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from weighin.steps.base import Json
from weighin.steps.spec import Place
from weighin.studies.comments import Comment, lifted, with_comments
from weighin.studies.files import STUDY_FILE, StudyFiles
from weighin.studies.yaml_text import UnreadableError, parse_yaml
from weighin.tables.reader import encoding_of

# Bounds on the search for an entry that was reworded, which is quadratic in both.
MOST_GUESSES = 30
COMPARED = 150


def text_of(files: StudyFiles) -> str:
    source = files.files[STUDY_FILE]
    return source.decode(encoding_of(STUDY_FILE, source)).replace("\r\n", "\n")


def data_of(text: str) -> Json:
    """Of a file that has been checked. Every scalar is text, or None."""
    data = parse_yaml(text).data
    assert isinstance(data, dict)
    return data


def rewritten(text: str, data: Json, *, theirs: str = "", base: str = "") -> str:
    """Comments that a colleague added, in going from `base` to `theirs`, are brought along."""
    before = data_of(text)
    added = _added_comments(theirs, data, known=(base, text)) if theirs else []
    if _same(before, data) and not added:
        return text
    bare, own = lifted(text)
    comments = [*_following(own, before, data), *added]
    # Two YAML libraries may read an unusual file differently. Then its layout has to go.
    for start in (partial(_laid_out, bare, own), partial(_fresh, before)):
        with suppress(YAMLError, UnreadableError, LookupError, ValueError):
            kept = with_comments(_dump(_merged(start(), before, data)), comments)
            if _same((document := parse_yaml(kept)).data, data) and not document.problems:
                return kept
    return _dump(_fresh(data))


def _added_comments(text: str, data: Json, known: tuple[str, ...]) -> list[Comment]:
    old = {comment.text for one in known for comment in lifted(one)[1]}
    new = [comment for comment in lifted(text)[1] if comment.text not in {"", *old}]
    return _following(new, data_of(text), data) if new else []


def _following(comments: list[Comment], before: Json, after: Json) -> list[Comment]:
    """At their entries' new places. Those of a removed entry go with it."""
    places = dict(_moves(before, after, (), ()))
    return [one._replace(place=places[one.place]) for one in comments if one.place in places]


def _moves(before: Any, after: Any, old: Place, new: Place) -> Iterator[tuple[Place, Place]]:
    yield old, new
    if not isinstance(before, dict | list):
        return
    if type(before) is type(after):
        for now, was in _origins(before, after).items():
            yield from _moves(before[was], after[now], (*old, was), (*new, now))
    elif isinstance(after, list) and after:
        # A lone entry has become the first of a list.
        yield from list(_moves(before, after[0], old, (*new, 0)))[1:]
    else:
        yield from ((inner, new) for inner, _ in _moves(before, before, old, old))


def _origins(before: Any, after: Any) -> dict[Any, Any]:
    """For each key or position of `after`, the one that its entry had in `before`."""
    old, new = _names(before), _names(after)
    waiting = defaultdict(list)
    for at, name in old.items():
        waiting[name].append(at)
    found = {at: waiting[name].pop(0) for at, name in new.items() if waiting[name]}
    used = set(found.values())
    gone, come = [at for at in old if at not in used], [at for at in new if at not in found]
    if isinstance(before, list) and len(gone) == len(come):
        return found | dict(zip(come, gone, strict=True))
    # What is left may have been renamed or reworded.
    left = {repr((old[at], before[at]))[:COMPARED]: at for at in gone[:MOST_GUESSES]}
    for at in come[:MOST_GUESSES]:
        for match in get_close_matches(repr((new[at], after[at]))[:COMPARED], left, 1, 0.7):
            found[at] = left.pop(match)
    return found


def _names(entries: Any) -> dict[Any, str]:
    if isinstance(entries, dict):
        return {key: key for key in entries}
    return {at: repr(_identity(item)) for at, item in enumerate(entries)}


def _laid_out(bare: str, comments: list[Comment]) -> Any:
    """An entry with a comment of its own keeps a line of its own."""
    root = _yaml().load(bare)
    for comment in comments:
        node = root
        for part in comment.place:
            node.fa.set_block_style()
            node = node[part]
    return root


def _same(first: object, second: object) -> bool:
    """The order of keys counts: it is the order of factors, groups and scales."""
    return repr(first) == repr(second)


def _yaml() -> YAML:
    yaml = YAML()
    yaml.preserve_quotes, yaml.width = True, 100_000
    yaml.indent(mapping=2, sequence=4, offset=2)
    yaml.representer.add_representer(
        type(None), lambda writer, _: writer.represent_scalar("tag:yaml.org,2002:null", "null")
    )
    return yaml


def _dump(node: object) -> str:
    _yaml().dump(node, text := io.StringIO())
    return text.getvalue()


def _merged(node: Any, before: Any, after: Any) -> Any:
    if _same(before, after):
        return node
    if isinstance(node, CommentedMap | CommentedSeq) and node.yaml_anchor():
        # Other entries are aliases of this one, and must not change with it.
        node = deepcopy(node)
        node.yaml_set_anchor(None)
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before.keys() - after.keys():
            del node[key]
        for key, value in after.items():
            node[key] = _merged(node[key], before[key], value) if key in before else _fresh(value)
            node.move_to_end(key)
        return node
    if isinstance(before, list) and isinstance(after, list) and not node.fa.flow_style():
        origins = _origins(before, after)
        return CommentedSeq(
            _merged(node[origins[at]], before[origins[at]], item) if at in origins else _fresh(item)
            for at, item in enumerate(after)
        )
    return _fresh(after)


def _identity(item: object) -> object:
    return (item.get("id") or item.get("name") or item) if isinstance(item, dict) else item


def _fresh(value: Any) -> Any:
    if isinstance(value, dict):
        return CommentedMap({key: _fresh(entry) for key, entry in value.items()})
    if isinstance(value, list):
        return CommentedSeq(map(_fresh, value))
    if value in ("true", "false"):
        return value == "true"
    if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) < 16:
        return int(value) if str(int(value)) == value else value
    lines = isinstance(value, str) and "\n" in value and value.replace("\n", "").isprintable()
    # A block that ends in blank lines would swallow those that follow it.
    return LiteralScalarString(value) if lines and not f"\n{value}".endswith("\n\n") else value
