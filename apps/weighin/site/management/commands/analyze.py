from argparse import ArgumentParser, ArgumentTypeError
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from weighin.analysis.bundle import Bundle
from weighin.analysis.document import Origin
from weighin.analysis.of_files import analyze_choice_files, analyze_reliance_files
from weighin.analysis.of_studies import analyze_bundle, analyze_study
from weighin.analysis.settings import checked_settings
from weighin.science.choices.analysis import MAX_FORCED_SEGMENTS
from weighin.site.commands import WeighinCommand, add_seed, migrate, whole_number
from weighin.site.processes import local_workers
from weighin.studies.lifecycle import find_study
from weighin.studies.log import record
from weighin.tables.folder import write_folder
from weighin.tables.reader import read_file

ROLES = ("choices", "attributes", "reliance", "scores", "demographics")


def _rule(text: str) -> tuple[str, object]:
    name, equals, value = text.partition("=")
    with suppress(yaml.YAMLError):
        if equals:
            return name, yaml.safe_load(value)
    raise ArgumentTypeError(
        "write it as in failed_checks=2, captcha_below=null or flags=[speeding]"
    )


class Command(WeighinCommand):
    help = "Run the dashboard's analysis on a file, a study or a replication bundle."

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
        study.add_argument(
            "--exclusion",
            action="append",
            type=_rule,
            default=[],
            metavar="RULE=VALUE",
            help="replace one of the study's rules, such as failed_checks=2; may be repeated",
        )
        study.add_argument(
            "--versions", nargs="+", metavar="HASH", help="pool only these; default: all"
        )
        bundle = kinds.add_parser("bundle", help="repeat the analysis in a replication bundle")
        bundle.add_argument("bundle", type=Path, help="the ZIP file, or its unpacked folder")
        for one in (choices, reliance, study, bundle):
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
        with local_workers(most=2) as start:
            settings: dict[str, Any] = {
                key: options[key] for key in ("segments", "seed") if key in options
            }
            if kind == "study":
                migrate()
                study = find_study(options["slug"])
                settings |= {
                    "exclusions": dict(options["exclusion"]),
                    "versions": options["versions"],
                }
                report, origin = analyze_study(
                    study, checked_settings(study, settings), start=start, progress=self.progress
                )
                record(study, None, "exported", "an analysis, with its replication bundle")
            elif kind == "bundle":
                bundle = Bundle.open(options["bundle"])
                report = analyze_bundle(bundle, start=start, progress=self.progress)
                origin = bundle.manifest.origin
                report = report._replace(
                    headlines=[*report.headlines, bundle.verdict(report.tables)]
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
