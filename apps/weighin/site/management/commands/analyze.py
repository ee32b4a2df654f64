import os
from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from weighin.analysis.choices.inputs import read_attributes, read_choices
from weighin.analysis.choices.run import run_choices
from weighin.analysis.document import FRAGMENT, Origin, Report
from weighin.science.choices.analysis import MAX_FORCED_SEGMENTS
from weighin.site.commands import WeighinCommand, add_seed, whole_number
from weighin.tables.folder import write_folder
from weighin.tables.reader import read_file

Result = TypeVar("Result")


class Command(WeighinCommand):
    help = "Run the dashboard's analysis on a file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        choices = kinds.add_parser(
            "choices", help="utilities, segments and lift from pairwise choices"
        )
        choices.add_argument(
            "file", type=Path, help="participant, task, alternative, chosen, then the attributes"
        )
        choices.add_argument("--out", type=Path, required=True, help="the folder to write to")
        choices.add_argument(
            "--attributes", type=Path, help="participant, then categories, for the lift table"
        )
        choices.add_argument(
            "--segments", type=whole_number(1, MAX_FORCED_SEGMENTS), help="default: by the evidence"
        )
        add_seed(choices)

    def handle(self, *, kind: str, file: Path, out: Path, **options: Any) -> None:
        # An unwritable folder should fail before the work, not after it.
        write_folder(out, [])
        self.progress(0, f"Reading {file}")
        report: Report = getattr(self, f"analyze_{kind}")(file, **options)
        write_folder(
            out,
            [
                (name, [data])
                for name, data in report.files(Origin(file.name)).items()
                if name != FRAGMENT
            ],
        )
        self.say("\n".join([*report.headlines, f"The report is {out / 'report.html'}."]))

    def analyze_choices(
        self, file: Path, *, attributes: Path | None, segments: int | None, seed: int, **_: Any
    ) -> Report:
        choices = read_choices(str(file), read_file(file))
        groups = (
            read_attributes(str(attributes), read_file(attributes), choices.participants)
            if attributes
            else {}
        )
        with ProcessPoolExecutor(min(os.cpu_count() or 1, 2)) as pool:

            def start(part: Callable[[], Result], /) -> Callable[[], Result]:
                return pool.submit(part).result

            return run_choices(
                choices,
                groups,
                Origin(file.name),
                segments=segments,
                seed=seed,
                start=start,
                progress=self.progress,
            )
