from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from weighin.analysis.bundle import BUNDLE
from weighin.analysis.scheduling import analyses_of, latest_analysis
from weighin.errors import InputError
from weighin.exports.earlier import earlier_export
from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import FORMATS, export_files, export_in_words
from weighin.jobs.models import Job
from weighin.site.commands import WeighinCommand, migrate, whole_number
from weighin.studies.lifecycle import find_study
from weighin.studies.log import record
from weighin.studies.models import Study
from weighin.tables.folder import write_folder


class Command(WeighinCommand):
    help = "Write a study's tidy tables and their codebook, or a replication bundle."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--out", type=Path, required=True, help="the folder to write to")
        parser.add_argument(
            "--all",
            action="store_true",
            dest="everyone",
            help="keep excluded people in the trial tables",
        )
        parser.add_argument("--with-ids", action="store_true", help="add the crowd platform's ids")
        parser.add_argument("--format", choices=FORMATS, default="csv", help="default: csv")
        parser.add_argument(
            "--bundle",
            nargs="?",
            type=whole_number(1, 2**63 - 1),
            const=0,
            metavar="ANALYSIS",
            help="write the replication bundle of the main analysis, or of the one with this number",
        )

    def handle(self, *, slug: str, out: Path, bundle: int | None, **given: Any) -> None:
        migrate()
        study = find_study(slug)
        options = {name: given[name] for name in ("everyone", "with_ids", "format")}
        if bundle is None:
            stale = earlier_export(out)
            names = write_folder(
                out, export_files(Snapshot(study), **options, progress=self.progress)
            )
            record(study, None, "exported", export_in_words(**options))
            for name in sorted(stale.difference(names)):
                (out / name).unlink()
                self.say(f"Removed {name}, which an earlier export left.")
        elif options != {"everyone": False, "with_ids": False, "format": "csv"}:
            raise InputError(
                "A bundle holds what its analysis read. Leave out --all, --with-ids and --format."
            )
        else:
            job, content = _stored_bundle(study, bundle)
            names = write_folder(out, [(BUNDLE, [content])])
            record(study, None, "exported", f"{BUNDLE} of analysis {job.pk}")
        self.say(f"Wrote {', '.join(names)} to {out}.")


def _stored_bundle(study: Study, number: int) -> tuple[Job, bytes]:
    job = (
        analyses_of(study).filter(pk=number).first()
        if number
        else latest_analysis(study, state=Job.State.DONE)
    )
    if job and (content := job.output(BUNDLE)):
        return job, content
    raise InputError(
        f"“{study.slug}” has no such analysis with a bundle. "
        f"`weighin analyze study {study.slug} --out DIR` makes one."
    )
