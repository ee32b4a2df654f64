"""What one version of a study changed, by the names that the Design page uses."""

import json
from difflib import unified_diff

from weighin.dashboard.editor.parts import SECTIONS
from weighin.studies.models import Version

_MARKS = {"+": "added", "-": "removed", "@": "gap"}


def difference(before: str, after: str) -> list[tuple[str, str]]:
    lines = list(unified_diff(before.split("\n"), after.split("\n"), lineterm=""))[2:]
    return [(_MARKS.get(line[:1], ""), line) for line in lines]


def changed_parts(earlier: Version, later: Version) -> list[str]:
    before, after = json.loads(earlier.content), json.loads(later.content)
    old, new = ({step["id"]: step for step in one["steps"]} for one in (before, after))
    reordered = [name for name in old if name in new] != [name for name in new if name in old]
    return [
        *(
            f"{'Changed' if name in old else 'Added'} “{step['title']}”"
            for name, step in new.items()
            if step != old.get(name)
        ),
        *(f"Removed “{step['title']}”" for name, step in old.items() if name not in new),
        *["Reordered the steps"] * reordered,
        *(
            f"Changed the {title.lower()}"
            for title, _, keys in SECTIONS.values()
            # By repr, since the order of keys is part of the meaning.
            if any(repr(before.get(key)) != repr(after.get(key)) for key in keys)
        ),
    ]
