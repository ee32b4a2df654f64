"""A report as data, and its two renderings: a self-contained page and a dashboard fragment."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from math import isfinite
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import vl_convert
from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from weighin.fieldwork.exclusion import Stage

LIBRARIES = ("weighin", "numpy", "scipy", "scikit-learn")
FRAGMENT = "fragment.html"
"""The report's body, for the dashboard only."""
# Vega announces a layer with nothing to describe, such as the intervals of a cluster of one, as a
# graphic without a name.
_NAMELESS = re.compile(r'(<g [^<>]*) role="graphics-symbol" aria-roledescription="[^"]* container"')


@dataclass(frozen=True)
class Text:
    kind: ClassVar[str] = "text"
    text: str
    tone: str = ""
    """`lead`, `caution` or `small`."""


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar[str] = "bullets"
    items: Sequence[str]
    tone: str = ""


class Cell(NamedTuple):
    text: str
    note: str = ""
    tone: str = ""
    """`high` or `low` shades the cell; `words` aligns it as text."""
    runs: Sequence[tuple[str, bool]] = ()
    """Text with highlights, in the place of `text`."""


@dataclass(frozen=True)
class Grid:
    """A table whose first column heads its rows."""

    kind: ClassVar[str] = "grid"
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]

    def cells(self) -> Iterator[list[Cell]]:
        return (
            [Cell(cell) if isinstance(cell, str) else cell for cell in row] for row in self.rows
        )


@dataclass
class Figure:
    kind: ClassVar[str] = "figure"
    name: str
    caption: str
    chart: dict[str, Any]
    """A Vega-Lite specification."""
    svg: str = field(init=False)

    def __post_init__(self) -> None:
        drawn = vl_convert.vegalite_to_svg(self.chart, allowed_base_urls=[])
        self.svg = _NAMELESS.sub(r"\1", drawn)


def as_png(svg: bytes) -> bytes:
    return vl_convert.svg_to_png(svg.decode(), scale=3)


def for_download(files: Iterable[tuple[str, bytes]]) -> Iterator[tuple[str, list[bytes]]]:
    """A PNG is ten times the size of its SVG, so it is drawn when wanted and never stored."""
    for name, content in files:
        if name != FRAGMENT:
            yield name, [content]
        if name.endswith(".svg"):
            yield name.removesuffix("svg") + "png", [as_png(content)]


@dataclass(frozen=True)
class Folded:
    """Hidden until the reader opens it."""

    kind: ClassVar[str] = "folded"
    title: str
    blocks: Sequence["Block"]


Block = Text | Bullets | Grid | Figure | Folded


def _figures(blocks: Sequence[Block]) -> Iterator[Figure]:
    for block in blocks:
        if isinstance(block, Figure):
            yield block
        elif isinstance(block, Folded):
            yield from _figures(block.blocks)


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Origin:
    """Where the analysed data came from."""

    title: str
    rehearsal: bool = False
    funnel: Sequence[Stage] = ()

    def sections(self) -> list[Section]:
        rows = [
            [stage.label, f"{stage.removed:,}" if place else "", f"{stage.left:,}"]
            for place, stage in enumerate(self.funnel)
        ]
        caption = "Each person is counted under the first rule that excludes them."
        return [
            Section("Who is included", [Grid(caption, ["Rule", "Removed", "Left"], rows)])
        ] * bool(rows)


class Report(NamedTuple):
    sections: Sequence[Section]
    tables: Mapping[str, bytes] = {}
    """The result files that go with it."""
    headlines: Sequence[str] = ()
    """What someone who reads nothing else should know."""

    def files(self, origin: Origin) -> dict[str, bytes]:
        context = {
            "origin": origin,
            "sections": [section for section in self.sections if section.blocks],
        }
        inline = {
            "styles": _static("base.css") + _static("report.css"),
            "script": _static("report.js"),
        }
        files = {
            "report.html": render_to_string("analysis/report.html", context | inline).encode(),
            FRAGMENT: render_to_string("analysis/sections.html", context).encode(),
            **self.tables,
        }
        for figure in _figures([block for section in self.sections for block in section.blocks]):
            files[f"{figure.name}.svg"] = figure.svg.encode()
        return files


def _static(name: str) -> str:
    return Path(str(finders.find(f"weighin/{name}"))).read_text("utf-8")


def versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def finite_only(value: Any) -> Any:
    """NaN and infinity as None, at any depth, since JSON has neither."""
    if isinstance(value, dict):
        return {key: finite_only(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [finite_only(item) for item in value]
    return None if isinstance(value, float) and not isfinite(value) else value


def json_bytes(value: dict[str, Any]) -> bytes:
    return json.dumps(finite_only(value), indent=2, ensure_ascii=False).encode() + b"\n"
