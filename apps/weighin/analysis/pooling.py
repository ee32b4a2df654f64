"""Which versions of a study an analysis pools, and how they differ."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from weighin.analysis.document import Block, Cell, Grid
from weighin.analysis.settings import SHORT_DIGEST
from weighin.analysis.wording import listed, words
from weighin.exports.snapshot import Snapshot
from weighin.steps.base import Step
from weighin.studies.definition import Definition


@dataclass(frozen=True)
class Pooled:
    digest: str
    loaded_on: str
    began: int
    included: int
    chosen: bool
    changes: list[str]
    """Since the last version above it that has someone included."""


def pooled_versions(snapshot: Snapshot) -> list[Pooled]:
    """Every version that somebody began, oldest first."""
    included = Counter(person.digest for person in snapshot.included)
    chosen = {person.digest for person in snapshot.people}
    rows, before = [], None
    for version in snapshot.study.versions.filter(digest__in=snapshot.began).order_by("pk"):
        digest, changes = version.digest, list[str]()
        if included[digest]:
            changes = list(differences(before, version.definition)) if before else []
            before = version.definition
        loaded_on = version.created_at.date().isoformat()
        counts = snapshot.began[digest], included[digest]
        rows.append(Pooled(digest, loaded_on, *counts, digest in chosen, changes))
    return rows


def differences(before: Definition, after: Definition) -> Iterator[str]:
    """In what participants met. Rules and scoring are the newest version's for everybody."""
    old, new = ({step.id: step for step in one.steps} for one in (before, after))
    yield from _membership("step", old, new)
    for name in filter(old.__contains__, new):
        yield from _step_differences(old[name], new[name])
    for part in ("title", "factors", "language", "words"):
        if getattr(before, part) != getattr(after, part):
            yield f"the study's {part} changed"


def _membership(
    noun: str, old: dict[str, Any], new: dict[str, Any], where: str = ""
) -> Iterator[str]:
    yield from (f"{noun} “{name}” was added{where}" for name in new if name not in old)
    yield from (f"{noun} “{name}” was removed{where}" for name in old if name not in new)
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield f"the {noun}s{where} were reordered"


def _step_differences(before: Step, after: Step) -> Iterator[str]:
    old, new = before.model_dump(), after.model_dump()
    asked, asks = ({one["id"]: one for one in step.pop("questions", ())} for step in (old, new))
    yield from _changed(f"step “{after.id}”", old, new)
    yield from _membership("question", asked, asks, f" in “{after.id}”")
    for name in filter(asked.__contains__, asks):
        yield from _changed(f"question “{name}”", asked[name], asks[name])


def _changed(subject: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    if keys := [words(key) for key in old | new if old.get(key) != new.get(key)]:
        yield f"{subject} changed its {listed(keys)}"


def pooling_cautions(versions: Sequence[Pooled]) -> list[str]:
    if not any(version.changes for version in versions):
        return []
    used = [
        f"{one.digest[:SHORT_DIGEST]} ({one.included:,} included)"
        for one in versions
        if one.included
    ]
    return [
        f"This pools versions that participants saw differently: {listed(used)}. "
        "See Versions below. If the differences matter, analyse each version by itself."
    ]


def pooling_blocks(versions: Sequence[Pooled]) -> list[Block]:
    first = next((version for version in versions if version.included), None)

    def remark(version: Pooled) -> str:
        if not version.included:
            return "nobody is included" if version.chosen else "left out of this analysis"
        if version is first:
            return "none: the first in this analysis"
        return "; ".join(version.changes) or "the same pages"

    rows: list[list[Cell | str]] = [
        [
            one.digest[:SHORT_DIGEST],
            one.loaded_on,
            f"{one.began:,}",
            f"{one.included:,}",
            Cell(remark(one), tone="words"),
        ]
        for one in versions
    ]
    caption = (
        "People keep the version that they began. Each is compared with the one pooled before it."
    )
    return [Grid(caption, ["Version", "Loaded", "Began", "Included", "Differences"], rows)] * bool(
        rows
    )
