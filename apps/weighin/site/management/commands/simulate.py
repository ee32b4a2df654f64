from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from weighin.analysis.planning.options import PLANTED
from weighin.analysis.scheduling import close_study
from weighin.errors import InputError
from weighin.fieldwork.counts import count_participants
from weighin.rehearsal.simulation import MAX_PARTICIPANTS, rehearse
from weighin.rehearsal.tastes import read_tastes
from weighin.site.commands import WeighinCommand, add_seed, migrate, whole_number
from weighin.site.plan_options import add_option, given_options
from weighin.steps.model_choice import ModelChoice
from weighin.studies.lifecycle import find_study
from weighin.tables.reader import read_file


class Command(WeighinCommand):
    help = "Replace a study's rehearsal with newly simulated participants, and queue its analysis."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("slug")
        parser.add_argument(
            "--participants",
            type=whole_number(1, MAX_PARTICIPANTS),
            help="default: all of --tastes",
        )
        parser.add_argument(
            "--tastes", type=Path, help="a table: participant, then a true utility per metric"
        )
        for name in PLANTED:
            add_option(parser, name)
        add_seed(parser)

    def handle(
        self, *, slug: str, participants: int | None, tastes: Path | None, seed: int, **options: Any
    ) -> None:
        migrate()
        study, utilities = find_study(slug), {}
        if tastes:
            step = study.definition.step_of_type(ModelChoice)
            if step is None:
                raise InputError(f"“{slug}” has no model_choice step. Leave out --tastes.")
            utilities = read_tastes(str(tastes), read_file(tastes), step.metrics)
        elif participants is None:
            raise InputError("Say how many people to simulate, with --participants.")
        plant = given_options(options, PLANTED)
        if plant and not plant.keys() & {"effect", "following"}:
            raise InputError("Say how large the effect is, with --effect or --following.")
        rehearsal = rehearse(
            study, participants or len(utilities), seed, utilities, self.progress, plant
        )
        close_study(rehearsal)
        counts = count_participants(rehearsal)
        self.say(
            f"{rehearsal.slug} has {counts.began} simulated participants, {counts.included} of them included."
        )
