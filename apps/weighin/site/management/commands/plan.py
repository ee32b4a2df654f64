from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from weighin.analysis.planning.jobs import plan_origin
from weighin.analysis.planning.options import OPTIONS, usual_value
from weighin.analysis.planning.outline import outline_plan
from weighin.analysis.planning.plain_text import as_text
from weighin.analysis.planning.plan import make_plan
from weighin.analysis.planning.report import plan_report
from weighin.site.commands import WeighinCommand, migrate
from weighin.site.plan_options import add_option, given_options
from weighin.site.processes import local_workers
from weighin.studies.lifecycle import find_study
from weighin.tables.folder import write_folder


class Command(WeighinCommand):
    help = "Simulate a study and its analysis at several sizes, and say how many people to recruit."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, help="a folder for report.html and plan.csv")
        for name in OPTIONS:
            add_option(parser, name, usual_value(name) or "chosen for the study")

    def handle(self, *, slug: str, out: Path | None, **options: Any) -> None:
        given = given_options(options, OPTIONS)
        with local_workers(most=8) as start:
            migrate()
            study = find_study(slug)
            outline = outline_plan(study.definition, given)
            if out:
                # An unwritable folder should fail before the work, not after it.
                write_folder(out, [])
            report = plan_report(make_plan(outline, start=start, progress=self.progress))
        self.write_report(report._replace(headlines=[as_text(report)]), plan_origin(study), out)
