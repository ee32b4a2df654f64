"""YAML as plain lists, mappings and text, with the line of every entry.

Scalars stay text, and the schema converts them. So `No`, `18:30` and `007` mean what they say.
"""

import re
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import yaml

from weighin.steps.spec import Place

MAX_ENTRIES = 100_000
MAX_DEPTH = 20
MAX_CHARACTERS = 2_000_000
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CUT_BY_COMMENT = re.compile(r"[ \t]+#[^\s#]")
_SPLIT_NUMBER = re.compile(r"[^\d,]\d{1,3},\d{3}\b|\d,0\d\d\b|\d,\d{3}[^\d,]")


class UnreadableError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


@dataclass
class Document:
    data: object = None
    lines: dict[Place, int] = field(default_factory=dict)
    problems: list[tuple[int, str]] = field(default_factory=list)
    """Lines that YAML accepts but reads differently from how they were meant."""
    characters: int = 0
    """Of all keys and values, counting an alias each time it is used."""

    def locate(self, place: Place) -> Place:
        """The nearest entry that the file really has."""
        found: Place = ()
        entry: Any = self.data
        tag = None
        for part in place:
            # Pydantic puts an entry's type into the place, where it can look like one of its keys.
            if part == tag:
                tag = None
            elif (*found, part) in self.lines:
                found, entry = (*found, part), entry[part]
                tag = entry.get("type") if isinstance(entry, dict) else None
        return found


def parse_yaml(text: str) -> Document:
    try:
        _refuse_deep_nesting(text)
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        remedy = "Indent with spaces, and put quotes around text that contains “: ” or “#”."
        raise UnreadableError(line, f"This is not valid YAML: {error.problem}. {remedy}") from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise UnreadableError(line, "There is a control character here. Delete it.") from error
    except (ValueError, OverflowError) as error:
        line = text.count("\n", 0, max(text.find("\\U"), 0)) + 1
        message = "This is not valid YAML. Put text that has a backslash in single quotes."
        raise UnreadableError(line, message) from error
    document = Document(lines={(): 1})
    document.data = None if root is None else _plain(root, (), document)
    return document


def _refuse_deep_nesting(text: str) -> None:
    depth = 0
    for count, event in enumerate(yaml.parse(text, yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH or count > 2 * MAX_ENTRIES:
            raise _too_big(event.start_mark.line + 1 if event.start_mark else 1)


def _too_big(line: int) -> UnreadableError:
    limits = f"{MAX_ENTRIES:,} entries or {MAX_DEPTH} levels of nesting"
    return UnreadableError(line, f"The file has more than {limits}. Simplify it.")


def _admit_text(node: yaml.ScalarNode, document: Document) -> None:
    line = node.start_mark.line + 1
    document.characters += len(node.value)
    if document.characters > MAX_CHARACTERS:
        message = f"With its aliases written out, the file is over {MAX_CHARACTERS:,} characters. Shorten it."
        raise UnreadableError(line, message)
    if _UNSTORABLE.search(node.value):
        raise UnreadableError(line, "Type this character without an escape.")


def _plain(node: yaml.Node, place: Place, document: Document) -> object:
    # Aliases can multiply a small file, or contain themselves.
    if len(document.lines) + len(document.problems) > MAX_ENTRIES or len(place) > MAX_DEPTH:
        raise _too_big(node.start_mark.line + 1)
    if isinstance(node, yaml.ScalarNode):
        _admit_text(node, document)
        if (
            not node.style
            and node.value
            and _CUT_BY_COMMENT.match(node.end_mark.buffer or "", node.end_mark.pointer or 0)
        ):
            message = "YAML drops everything from “#”. Put the text in quotes, or a space after the “#” of a comment."
            document.problems.append((node.end_mark.line + 1, message))
        return None if node.tag.endswith(":null") else node.value
    if isinstance(node, yaml.SequenceNode):
        # First, so that their size is known to be within the limits.
        items = []
        for index, item in enumerate(node.value):
            document.lines[(*place, index)] = item.start_mark.line + 1
            items.append(_plain(item, (*place, index), document))
        for before, after in pairwise(node.value):
            joined = (
                f"{before.value},{after.value}"
                if isinstance(before, yaml.ScalarNode) and isinstance(after, yaml.ScalarNode)
                else ""
            )
            if before.end_mark.index + 1 == after.start_mark.index and _SPLIT_NUMBER.search(joined):
                message = f"YAML splits “{joined}” at its comma. Put it in quotes, or a space after the comma."
                document.problems.append((after.start_mark.line + 1, message))
        return items
    mapping: dict[str, object] = {}
    for key, value in node.value:
        line = key.start_mark.line + 1
        if not isinstance(key, yaml.ScalarNode):
            raise UnreadableError(line, "A key has to be plain text. Put quotes around this entry.")
        _admit_text(key, document)
        if key.tag.endswith(":merge"):
            raise UnreadableError(line, "“<<” merges are not supported. Write the settings out.")
        if key.value in mapping:
            document.problems.append((line, f"“{key.value}” is given twice. Remove one."))
            continue
        document.lines[(*place, key.value)] = line
        mapping[key.value] = _plain(value, (*place, key.value), document)
    return mapping
