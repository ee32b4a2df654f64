import json
import time
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from weighin.analysis.document import for_download
from weighin.analysis.handlers import HANDLERS
from weighin.analysis.ranking.columns import LIST_OPTIONS, OPTIONS, Naming
from weighin.analysis.ranking.inputs import read_cases
from weighin.analysis.ranking.outputs import SUMMARY
from weighin.analysis.ranking.storing import choice_step, replace_shortlist
from weighin.errors import InputError
from weighin.jobs.models import Job
from weighin.jobs.queue import release_dead
from weighin.jobs.runner import Run, run_job
from weighin.science.work import Progress
from weighin.site.commands import WeighinCommand, migrate
from weighin.studies.lifecycle import find_study
from weighin.studies.log import record
from weighin.studies.models import Study
from weighin.tables.folder import write_folder
from weighin.tables.reader import read_file


class _ShownRun(Run):
    def __init__(self, job: Job, show: Progress) -> None:
        super().__init__(job)
        self._show = show

    def progress(self, share: float, message: str) -> None:
        super().progress(share, message)
        self._show(share, message)


class Command(WeighinCommand):
    help = "Rank your models by a study's preferences, and add the ranking to its report."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug", help="a study or its rehearsal")
        parser.add_argument(
            "table",
            type=Path,
            metavar="MODELS",
            help="truth, protected, qualified, then each model's predictions or scores",
        )
        parser.add_argument("--out", type=Path, help="a folder for the report and its tables")
        for name, text in OPTIONS.items():
            parser.add_argument(f"--{name.replace('_', '-')}", default="", help=text.lower())
        for name, text in LIST_OPTIONS.items():
            parser.add_argument(
                f"--{name}", nargs="+", default=[], metavar="COLUMN", help=text.lower()
            )

    def handle(self, *, slug: str, table: Path, out: Path | None, **options: Any) -> None:
        if out:
            write_folder(out, [])
        migrate()
        study = find_study(slug)
        naming = Naming(**{name: options[name] for name in OPTIONS | LIST_OPTIONS})
        self.progress(0, "Reading")
        shortlist = read_cases(str(table), read_file(table), choice_step(study), naming)
        if not study.participants.exists():
            raise InputError(f"Nobody has taken part in “{slug}”. {_try_rehearsal(study)}")
        self.say("\n".join(shortlist.reading))
        job = self._finish(replace_shortlist(study, shortlist))
        if job.state == Job.State.FAILED:
            raise InputError(job.message)
        if (content := job.output(SUMMARY)) is None:
            raise InputError(
                f"No included participant of “{slug}” has chosen between models yet. Its next "
                f"analysis will rank these. {_try_rehearsal(study)}"
            )
        summary = json.loads(content)
        simulated = ["Rehearsal: every participant is simulated."] * bool(study.rehearsal_of_id)
        self.say("\n".join(["", *simulated, *summary["findings"], *summary["cautions"]]))
        if out:
            files = ((name, job.output(name) or b"") for name in job.output_names())
            write_folder(out, for_download(files))
            record(study, None, "exported", f"every file of analysis {job.pk}")
        where = (
            out / "report.html" if out else "the study's report, under Results. --out DIR writes it"
        )
        self.say(f"The full ranking is in {where}.")

    def _finish(self, job: Job) -> Job:
        """Does the job here, unless a worker takes it first."""
        handlers = {job.kind: lambda run: HANDLERS[job.kind](_ShownRun(run.job, self.progress))}
        while job.unfinished:
            release_dead()
            run_job(job.pk, handlers)
            job.refresh_from_db()
            if job.unfinished:
                self.progress(job.progress, job.message)
                time.sleep(0.2)
        return job


def _try_rehearsal(study: Study) -> str:
    real = (study.rehearsal_of or study).slug
    return f"To try it out, run `weighin simulate {real} --participants 300` and rank {real}-rehearsal."
