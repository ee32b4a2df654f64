from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from weighin.analysis.document import Origin
from weighin.analysis.stimuli.corpus import DAVIDSON, MAX_CORPUS_BYTES, fetch_davidson, read_corpus
from weighin.analysis.stimuli.report import STIMULI_FILE, run_stimuli
from weighin.errors import InputError
from weighin.fieldwork.versions import swap_table
from weighin.site.commands import WeighinCommand, add_seed, migrate
from weighin.studies.lifecycle import find_study
from weighin.tables.reader import read_file


class Command(WeighinCommand):
    help = "Train three classifiers on a corpus, explain them, and choose subsets to show."

    def add_arguments(self, parser: ArgumentParser) -> None:
        build = parser.add_subparsers(required=True).add_parser("build", help=self.help)
        build.add_argument(
            "corpus",
            help=f"a table of texts with two labels, or `{DAVIDSON}` to download that corpus",
        )
        build.add_argument("--out", type=Path, help="the folder to write to")
        build.add_argument("--study", help="a study to load the stimuli into")
        build.add_argument("--text-column", default="", help="default: text, tweet, post, …")
        build.add_argument("--label-column", default="", help="default: label, class, category, …")
        build.add_argument("--source", default="", help="a line of credit for the texts")
        add_seed(build)

    def handle(
        self, *, corpus: str, out: Path | None, study: str | None, seed: int, **options: Any
    ) -> None:
        if not (out or study):
            raise InputError("Say where the stimuli go, with --out, --study or both.")
        if study:
            migrate()
        target = find_study(study) if study else None
        self.progress(0, f"Reading {corpus}")
        path = Path(corpus)
        data = (
            fetch_davidson()
            if corpus == DAVIDSON and not path.is_file()
            else read_file(path, MAX_CORPUS_BYTES)
        )
        texts = read_corpus(
            corpus, data, options["text_column"], options["label_column"], options["source"]
        )
        report = run_stimuli(texts, seed, self.progress)
        self.write_report(report, Origin(f"stimuli from {path.name}"), out)
        if target:
            swap_table(target, "stimuli", report.tables[STIMULI_FILE])
            self.say(f"New participants in {study} get these stimuli.")
