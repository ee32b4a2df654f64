from argparse import ArgumentParser
from typing import Any

from django.db.models import Q

from weighin.dashboard.pay import BonusForm
from weighin.errors import InputError
from weighin.fieldwork.exclusion import find_participant
from weighin.fieldwork.recruiting import find_source
from weighin.payments import bonuses
from weighin.payments.ledger import Ledger
from weighin.site.commands import WeighinCommand, migrate
from weighin.studies.lifecycle import find_study


class Command(WeighinCommand):
    help = "Grant bonuses, and keep track of those paid by hand. This sends no money."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        grant = actions.add_parser("grant", help="make a bonus due")
        listing = actions.add_parser("list", help="put those due on the list that `pay` writes")
        mark = actions.add_parser("mark", help="mark bonuses as paid or not paid, or cancel them")
        for action in (grant, listing, mark):
            action.add_argument("slug")
            action.add_argument("--platform", help="default: the study's first")
        for action in (grant, mark):
            action.add_argument("--reason", required=True, help="nobody gets two for one reason")
        grant.add_argument("--amount", required=True, help="for each person, such as 1.50")
        who = grant.add_mutually_exclusive_group(required=True)
        who.add_argument("--who", choices=bonuses.AUDIENCES)
        who.add_argument("--participant", type=int, metavar="NUMBER")
        mark.add_argument("--from", dest="was", choices=bonuses.BY_HAND, required=True)
        mark.add_argument("--to", dest="now", choices=("paid", "due", "cancel"), required=True)

    def handle(self, *, action: str, slug: str, platform: str | None, **options: Any) -> None:
        migrate()
        study = find_study(slug)
        if study.rehearsal_of:
            raise InputError(f"“{slug}” is a rehearsal, and has nobody to pay.")
        if (number := options.get("participant")) is not None:
            source = find_participant(study, number).source
            if platform not in (None, source):
                raise InputError(
                    f"Participant {number} came from “{source}”. Leave out --platform."
                )
            platform = source
        ledger = Ledger(study, find_source(study, platform))
        getattr(self, f"handle_{action}")(ledger, **options)
        for reason, state, people, total in bonuses.rounds(ledger):
            self.say(f"{reason}: {ledger.source.currency} {total} to {people:,}, {state}")

    def handle_grant(
        self, ledger: Ledger, *, who: str | None, participant: int | None, **options: Any
    ) -> None:
        form = BonusForm(options)
        del form.fields["who"]
        if not form.is_valid():
            raise InputError(
                "\n".join(f"--{name}: {texts[0]}" for name, texts in form.errors.items())
            )
        people = bonuses.AUDIENCES[who][1] if who else Q(number=participant)
        count = bonuses.grant(ledger, people, **form.cleaned_data, user=None)
        self.say(f"A bonus is due to {count} more from {ledger.source.title}. Nothing is paid yet.")

    def handle_list(self, ledger: Ledger, **_: Any) -> None:
        bonuses.make_list(ledger, None)
        command = f"weighin pay {ledger.study.slug} --platform {ledger.source.key} --out DIR"
        self.say(f"`{command}` writes the list. Pay it, then mark it as paid.")

    def handle_mark(self, ledger: Ledger, *, reason: str, was: str, now: str, **_: Any) -> None:
        self.say(f"Bonuses changed: {bonuses.settle(ledger, reason, was, now, None):,}.")
