import os
from argparse import ArgumentParser
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from weighin.analysis.document import Origin
from weighin.analysis.of_files import analyze_choice_files, analyze_reliance_files
from weighin.analysis.of_studies import analyze_study
from weighin.science.choices.analysis import MAX_FORCED_SEGMENTS
from weighin.site.commands import WeighinCommand, add_seed, migrate, whole_number
from weighin.studies.lifecycle import find_study
from weighin.tables.folder import write_folder
from weighin.tables.reader import read_file

Result = TypeVar("Result")
ROLES = ("choices", "attributes", "reliance", "scores", "demographics")


class Command(WeighinCommand):
    help = "Run the dashboard's analysis on a file or a study."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        choices = kinds.add_parser(
            "choices", help="utilities, segments and lift from pairwise choices"
        )
        choices.add_argument(
            "choices", type=Path, help="participant, task, alternative, chosen, then the attributes"
        )
        choices.add_argument(
            "--attributes", type=Path, help="participant, then categories, for the lift table"
        )
        reliance = kinds.add_parser(
            "reliance", help="changes after advice, compared between conditions"
        )
        reliance.add_argument(
            "reliance",
            type=Path,
            help="participant, condition, item, truth, advice, initial, final",
        )
        reliance.add_argument(
            "--scores", type=Path, help="participant, then scale scores to compare as well"
        )
        reliance.add_argument(
            "--demographics", type=Path, help="participant, then attributes to describe"
        )
        reliance.add_argument(
            "--factors",
            nargs="+",
            default=[],
            help="names for the parts of a condition such as good-faithful",
        )
        study = kinds.add_parser(
            "study", help="everything that closing the study computes, without a worker"
        )
        study.add_argument("slug")
        for one in (choices, reliance, study):
            one.add_argument("--out", type=Path, required=True, help="the folder to write to")
        for one in (choices, study):
            one.add_argument(
                "--segments",
                type=whole_number(1, MAX_FORCED_SEGMENTS),
                help="default: by the evidence",
            )
            add_seed(one)

    def handle(self, *, kind: str, out: Path, **options: Any) -> None:
        # An unwritable folder should fail before the work, not after it.
        write_folder(out, [])
        self.progress(0, "Reading")
        files = {
            role: (str(path), read_file(path)) for role in ROLES if (path := options.get(role))
        }
        with ProcessPoolExecutor(min(os.cpu_count() or 1, 2)) as pool:
            # The processes start now, before there is a database connection or much memory to inherit.
            pool.submit(int)

            def start(part: Callable[[], Result], /) -> Callable[[], Result]:
                return pool.submit(part).result

            settings: dict[str, Any] = {
                key: options[key] for key in ("segments", "seed") if key in options
            }
            if kind == "study":
                migrate()
                report, origin = analyze_study(
                    find_study(options["slug"]), settings, start=start, progress=self.progress
                )
            elif kind == "choices":
                origin = Origin(options[kind].name)
                report = analyze_choice_files(
                    files, origin, **settings, start=start, progress=self.progress
                )
            else:
                origin = Origin(options[kind].name)
                report = analyze_reliance_files(
                    files, origin, factors=options["factors"], progress=self.progress
                )
        self.write_report(report, origin, out)
