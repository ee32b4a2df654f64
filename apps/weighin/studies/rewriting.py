"""Changes a study file's data, and keeps the comments and layout of the rest."""

import io
from contextlib import suppress
from copy import deepcopy
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarstring import LiteralScalarString

from weighin.steps.base import Json
from weighin.studies.files import STUDY_FILE, StudyFiles
from weighin.studies.yaml_text import UnreadableError, parse_yaml
from weighin.tables.reader import encoding_of


def text_of(files: StudyFiles) -> str:
    source = files.files[STUDY_FILE]
    return source.decode(encoding_of(STUDY_FILE, source)).replace("\r\n", "\n")


def data_of(text: str) -> Json:
    """Of a file that has been checked. Every scalar is text, or None."""
    data = parse_yaml(text).data
    assert isinstance(data, dict)
    return data


def rewritten(text: str, data: Json) -> str:
    before = data_of(text)
    if _same(before, data):
        return text
    # Two YAML libraries may read an unusual file differently. Then the comments have to go.
    with suppress(YAMLError, UnreadableError, LookupError, ValueError):
        kept = _dump(_merged(_yaml().load(text), before, data))
        if _same((document := parse_yaml(kept)).data, data) and not document.problems:
            return kept
    return _dump(_fresh(data))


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
        unused = dict(enumerate(before))
        items = []
        for item in after:
            at = next((at for at, old in unused.items() if _identity(old) == _identity(item)), None)
            items.append(_fresh(item) if at is None else _merged(node[at], unused.pop(at), item))
        return CommentedSeq(items)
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
    return LiteralScalarString(value) if lines else value
