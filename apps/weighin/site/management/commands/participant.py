from argparse import ArgumentParser
from typing import Any

from weighin.analysis.erasure import erase
from weighin.errors import InputError
from weighin.fieldwork import exclusion
from weighin.site.commands import WeighinCommand, migrate
from weighin.studies.lifecycle import find_study

ACTIONS = {
    "include": "count them in analyses, whatever the rules say",
    "exclude": "leave them out of analyses; their pay is not affected",
    "rules": "let the exclusion rules decide again",
    "erase": "delete their answers, ids and payment records for good",
}


class Command(WeighinCommand):
    help = "Overrule the exclusion rules for one participant, or erase them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        for name, text in ACTIONS.items():
            action = actions.add_parser(name, help=text)
            action.add_argument("slug")
            action.add_argument("number", type=int, help="the `participant` column of an export")
            if name == "erase":
                action.add_argument("--confirm", type=int, metavar="NUMBER", help="theirs, again")
            else:
                action.add_argument("--reason", required=True, help="kept in the study's log")

    def handle(self, *, action: str, slug: str, number: int, **options: Any) -> None:
        migrate()
        study = find_study(slug)
        person = exclusion.find_participant(study, number)
        if action == "erase":
            if options["confirm"] != number:
                raise InputError(f"Nothing was erased. To confirm, add --confirm {number}.")
            count = erase(person, None)
            self.say(f"Participant {number} is erased. Stored results that were cleared: {count}.")
            return
        exclusion.overrule(person, action, options["reason"], None)
        reason = exclusion.REASONS.get(exclusion.find_participant(study, number).exclusion)
        fate = f"left out: {reason.lower()}" if reason else "included"
        self.say(f"Participant {number} is {fate}.")
