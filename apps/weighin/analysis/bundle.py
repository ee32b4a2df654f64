"""A replication bundle: all that one analysis of a study read, and what it found."""

import io
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from math import isclose
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from weighin.analysis.document import Origin, versions
from weighin.analysis.of_files import File
from weighin.analysis.pooling import Pooled
from weighin.analysis.questions import Asked
from weighin.analysis.ranking.shortlist import SHORTLIST, Shortlist
from weighin.analysis.settings import settings_in_words
from weighin.errors import InputError
from weighin.fieldwork.counts import Attrition
from weighin.fieldwork.exclusion import Stage
from weighin.steps.base import Json
from weighin.studies.exclusions import as_number
from weighin.studies.materials import Note
from weighin.tables.reader import MAX_BYTES, read_back

BUNDLE = "replication.zip"
MANIFEST = "analysis.json"
COMMAND = "weighin analyze bundle . --out results"
TOLERANCE = 1e-6


class Manifest(BaseModel):
    """What the analysis needs besides its tables."""

    format: Literal[1] = 1
    title: str
    rehearsal: bool
    taken_at: str
    segments: int | None
    seed: int
    departures: Json
    """The settings that depart from the study's own rules."""
    exclusions: Json
    """The rules as applied."""
    libraries: dict[str, str]
    newest_version: str
    study_versions: list[Pooled]
    tables: list[str]
    funnel: list[Stage]
    attrition: list[Attrition]
    factors: dict[str, list[str]]
    scores: dict[str, tuple[str, bool]]
    """Each one's title, and whether it is featured."""
    questions: list[Asked]
    materials: list[Note]
    cautions: list[str]
    ranks_models: bool = False
    adaptive: bool = False
    """Whether anyone who is included had adaptive tasks."""

    @property
    def settings(self) -> Json:
        return {"segments": self.segments, "seed": self.seed, **self.departures}

    @property
    def origin(self) -> Origin:
        return Origin(self.title, self.rehearsal, self.funnel)


class Bundle:
    def __init__(self, name: str, root: Path | zipfile.Path) -> None:
        self.name, self.root = name, root
        try:
            self.manifest = Manifest.model_validate_json(self._read(MANIFEST))
        except ValidationError as error:
            raise InputError(
                f"{name}: {MANIFEST} cannot be read ({error.errors()[0]['msg']}). Download the "
                "bundle again, and use the release of Weigh-in that its README.txt names."
            ) from error

    @classmethod
    def open(cls, path: Path) -> "Bundle":
        """From the ZIP file, or from the folder that it was unpacked into."""
        try:
            return cls(str(path), path if path.is_dir() else zipfile.Path(path))
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(
                f"{path}: this is not a replication bundle. Check the path."
            ) from error

    def _read(self, name: str) -> bytes:
        try:
            with (self.root / name).open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        except (OSError, KeyError, zipfile.BadZipFile, zlib.error) as error:
            raise InputError(
                f"{self.name}: {name} is missing or damaged. Name a whole replication bundle."
            ) from error
        if len(content) > MAX_BYTES:
            raise InputError(f"{self.name}: {name} is over the limit of {MAX_BYTES / 1e6:g} MB.")
        return content

    def table(self, name: str) -> File | None:
        """None if the study had no rows for it."""
        path = f"data/{name}.csv"
        return (path, self._read(path)) if name in self.manifest.tables else None

    def shortlist(self) -> Shortlist | None:
        if not self.manifest.ranks_models:
            return None
        try:
            return Shortlist.model_validate_json(self._read(SHORTLIST))
        except ValidationError as error:
            raise InputError(
                f"{self.name}: {SHORTLIST} is damaged. Download the bundle again."
            ) from error

    def verdict(self, tables: Mapping[str, bytes]) -> str:
        """How these results compare with the original ones."""
        names = [name for name in tables if name.endswith(".csv")]
        unlike = [
            name for name in names if not _alike(tables[name], self._read(f"expected/{name}"))
        ]
        if not unlike:
            return f"All {len(names)} result tables match the original analysis."
        original = self.manifest.libraries
        other = [f"{name} {at}" for name, at in original.items() if versions().get(name) != at]
        cause = f"It ran on {', '.join(other)}." if other else "Check that the data is unchanged."
        return f"These differ from the original analysis: {', '.join(unlike)}. {cause}"


def _alike(ours: bytes, theirs: bytes) -> bool:
    """Another processor may round the last digits differently."""

    def cells(table: bytes) -> Iterator[str]:
        return (cell for row in read_back(table) for cell in row.values())

    def close(one: float | None, other: float | None) -> bool:
        if one is None or other is None:
            return False
        return isclose(one, other, rel_tol=TOLERANCE, abs_tol=TOLERANCE)

    return ours == theirs or all(
        one == other or close(as_number(one), as_number(other))
        for one, other in zip_longest(cells(ours), cells(theirs))
    )


def add_results(archive: io.BytesIO, tables: Mapping[str, bytes]) -> None:
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
        for name, content in tables.items():
            bundle.writestr(f"expected/{name}", content)


def readme(manifest: Manifest) -> str:
    pins = " ".join(f"{name}=={number}" for name, number in manifest.libraries.items())
    lines = [
        *["REHEARSAL: every participant in this bundle is simulated.", ""] * manifest.rehearsal,
        f"Replication bundle: {manifest.title}",
        f"The answers as of {manifest.taken_at}. {settings_in_words(manifest.settings)}",
        "",
        "To repeat the analysis, install Weigh-in and run this in the folder that holds this file:",
        "",
        f"    {COMMAND}",
        "",
        "It writes results/report.html, and says whether its tables match the original ones.",
        f"The original ran on: {pins}",
        "",
        f"{MANIFEST}  The settings, the exclusion rules as applied, and the versions pooled",
        "data/          The tables that the analysis read, described in data/codebook.csv",
        "expected/      The tables that it wrote",
        "study/         The study file of each version, with its tables",
        *[f"{SHORTLIST}  The metrics of the models that were ranked"] * manifest.ranks_models,
        "",
        "Left out: platform ids, free text, completion codes, return addresses, testers' ids,",
        "end pages, and the study file's comments. Rare answers can still identify someone, so",
        "look at data/participants.csv before you publish it.",
        *(note.text for note in manifest.materials),
    ]
    return "\n".join(lines) + "\n"
