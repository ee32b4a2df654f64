from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from weighin.exports.snapshot import Snapshot
from weighin.exports.tidy import export_files
from weighin.site.commands import WeighinCommand, migrate
from weighin.studies.lifecycle import find_study
from weighin.tables.folder import Files, write_folder


class Command(WeighinCommand):
    help = "Write a study's tidy tables and their codebook."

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

    def handle(self, *, slug: str, out: Path, everyone: bool, with_ids: bool, **_: Any) -> None:
        migrate()
        files = list(export_files(Snapshot(find_study(slug)), everyone=everyone, with_ids=with_ids))

        def announced() -> Files:
            for place, (name, chunks) in enumerate(files):
                self.progress(place / len(files), f"Writing {name}")
                yield name, chunks

        self.say(f"Wrote {', '.join(write_folder(out, announced()))} to {out}.")
