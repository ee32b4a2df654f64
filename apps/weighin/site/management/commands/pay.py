from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from weighin.fieldwork.recruiting import find_source
from weighin.payments.importing import import_table
from weighin.payments.ledger import Ledger
from weighin.payments.lists import LISTS, log_export
from weighin.payments.rate import pay_rate
from weighin.payments.rules import VERDICTS
from weighin.site.commands import WeighinCommand, migrate
from weighin.studies.lifecycle import find_study
from weighin.tables.folder import write_folder
from weighin.tables.reader import read_file


class Command(WeighinCommand):
    help = "Match a platform's table to a study, and write the lists of whom to pay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument("--platform", help="default: the study's first")
        parser.add_argument("--table", type=Path, help="the platform's export, to import first")
        parser.add_argument("--out", type=Path, help="the folder to write the lists to")

    def handle(
        self, *, slug: str, platform: str | None, table: Path | None, out: Path | None, **_: Any
    ) -> None:
        migrate()
        study = find_study(slug)
        source = find_source(study, platform)
        if table:
            self.say("\n".join(import_table(study, source, str(table), read_file(table)).effects))
        ledger = Ledger(study, source)
        if rate := pay_rate(study, source):
            hourly = f", or {source.currency} {rate.hourly:.2f} an hour" if rate.hourly else ""
            short = f" That is under the minimum; add {rate.top_up} each." if rate.top_up else ""
            self.say(f"The median time is {rate.minutes:.1f} minutes{hourly}.{short}")
        for verdict, count in sorted(ledger.totals().items()):
            self.say(f"{VERDICTS[verdict]}: {count:,}")
        self.say(f"Mismatches: {ledger.mismatches():,}")
        if out:
            listings = [make(ledger) for make in LISTS.values()]
            names = write_folder(out, [(name, [content]) for name, content in listings])
            log_export(ledger, "payment lists", None)
            self.say(f"Wrote {', '.join(names)} to {out}.")
