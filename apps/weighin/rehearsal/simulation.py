"""Fills a copy of a study with simulated people, who answer through the real step engine."""

import secrets
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import timedelta
from random import Random
from typing import Any

import numpy as np
from django.db import transaction
from django.utils import timezone

from weighin.errors import InputError
from weighin.fieldwork.arrival import Arrival, admit
from weighin.fieldwork.assignment import Place, held_lately
from weighin.fieldwork.journey import Journey, Move, Page
from weighin.fieldwork.models import Answer, Participant
from weighin.fieldwork.progress import find_standing, store
from weighin.rehearsal.effects import Effect, find_effect
from weighin.science.choices.simulation import planted_population
from weighin.science.work import Progress, ignore_progress
from weighin.steps.base import Persona, RejectedError
from weighin.steps.model_choice import ModelChoice
from weighin.studies import lifecycle
from weighin.studies.models import Study

MAX_PARTICIPANTS = 100_000
# Near the shares that the job-matching paper reports.
DROPOUT_RATE, BOT_RATE, CONTRADICTION_RATE, INATTENTION_RATE = 0.015, 0.02, 0.035, 0.185
TRIES = 60
Tastes = Mapping[str, Mapping[str, float]]


@dataclass(frozen=True)
class Simulated:
    name: str
    persona: Persona
    leaves_at: float = 2.0
    """The share of the pages after which they go silent."""
    contradicts: bool = False
    captcha_score: float = 0.9


def rehearse(
    study: Study,
    participants: int,
    seed: int = 0,
    tastes: Tastes | None = None,
    progress: Progress = ignore_progress,
    plant: Mapping[str, Any] | None = None,
) -> Study:
    """Replace the study's rehearsal. `plant` holds the arguments of `find_effect`."""
    check_request(study, participants)
    effect = find_effect(study.definition, **plant) if plant else None
    if tastes and participants > len(tastes):
        raise InputError(
            f"The tastes file has {len(tastes)} people, not {participants}. Ask for fewer."
        )
    rehearsal, held = _empty_rehearsal(study), Counter[Place]()
    for number, simulated in enumerate(_cast(study, participants, seed, tastes)):
        if number % 25 == 0:
            progress(
                number / participants, f"Simulating participant {number + 1} of {participants}"
            )
        earlier = timedelta(hours=3) * (1 - number / participants) ** 2
        _take_part(rehearsal, simulated, effect, held, earlier)
    return rehearsal


def check_request(study: Study, participants: int) -> None:
    if study.rehearsal_of_id:
        raise InputError(
            f"“{study.slug}” is already a rehearsal. Name the study that it rehearses."
        )
    if not 1 <= participants <= MAX_PARTICIPANTS:
        raise InputError(f"Ask for between 1 and {MAX_PARTICIPANTS:,} participants.")


@transaction.atomic
def _empty_rehearsal(study: Study) -> Study:
    assert study.version is not None
    Study.objects.filter(rehearsal_of=study).delete()
    rehearsal = Study.objects.create(
        slug=study.slug + lifecycle.REHEARSAL_SUFFIX, rehearsal_of=study
    )
    return lifecycle.adopt(rehearsal, lifecycle.files_of(study.version))


def _cast(study: Study, count: int, seed: int, tastes: Tastes | None) -> Iterator[Simulated]:
    reversed_items = {item for scale in study.definition.scales.values() for item in scale.reversed}
    if tastes:
        for name, utilities in list(tastes.items())[:count]:
            random = Random(f"{seed}:{name}")
            yield Simulated(name, Persona(random, utilities=utilities, reversed=reversed_items))
        return
    planted: list[dict[str, float]] = [{}] * count
    segments = [0] * count
    if step := study.definition.step_of_type(ModelChoice):
        rows, drawn = planted_population(step.task_design, count, np.random.default_rng(seed))
        planted = [dict(zip(step.metrics, row, strict=True)) for row in rows.tolist()]
        segments = drawn.tolist()
    for number in range(count):
        random = Random(f"{seed}:{number}")
        attentive = random.random() > INATTENTION_RATE
        yield Simulated(
            f"simulated-{number + 1}",
            Persona(
                random,
                attentive,
                segments[number],
                planted[number] if attentive else {},
                reversed_items,
            ),
            leaves_at=random.random() if random.random() < DROPOUT_RATE else 2.0,
            contradicts=random.random() < CONTRADICTION_RATE,
            captcha_score=0.1 if random.random() < BOT_RATE else 0.9,
        )


def _take_part(
    rehearsal: Study,
    simulated: Simulated,
    effect: Effect | None,
    held: Counter[Place],
    earlier: timedelta,
) -> None:
    definition, random = rehearsal.definition, simulated.persona.random
    score = simulated.captcha_score if definition.captcha else None
    source = next(iter(definition.sources.values()))
    arrival = Arrival(source, simulated.name, captcha_score=score, simulated=held)
    token, seed = secrets.token_hex(16), random.getrandbits(62)
    admit(rehearsal, arrival, {"consent": ["yes"]}, token=token, seed=seed, seconds=None)
    standing = find_standing(token)
    assert standing is not None
    if effect:
        levels = definition.conditions[standing.condition]
        simulated = replace(simulated, persona=effect.planted_in(simulated.persona, levels))
    journey = Journey(definition, seed, standing.condition, standing.block)
    pages = len(definition.pages)
    position, moves = standing.position, []
    while position < min(pages, simulated.leaves_at * (pages - 1)):
        moves.append(move := _answer(journey, journey.page(position), simulated))
        journey.remember(move)
        position = pages if move.ending else move.next_position
    if moves:
        began = timezone.now() - timedelta(seconds=sum(move.seconds or 0 for move in moves))
        Answer.objects.filter(participant_id=standing.id).update(answered_at=began)
        store(standing, moves)
    if position >= pages:
        held.update(held_lately(rehearsal))
    # Put the visit in the past, so that its length is plausible and a dropout reads as abandoned.
    silence = timedelta(minutes=definition.timeout_minutes + 1) * (position < pages)
    length = timedelta(seconds=sum(move.seconds or 0 for move in moves))
    end = timezone.now() - silence - earlier
    Participant.objects.filter(pk=standing.id).update(
        started_at=end - length, last_seen_at=end, tallied=True
    )


def _answer(journey: Journey, page: Page, simulated: Simulated) -> Move:
    """Answers are drawn afresh until they suit the character, or the tries run out."""
    rules = journey.definition.exclusions.contradictions
    can_contradict = any(column.name in rule for column in page.step.columns() for rule in rules)
    seconds = round(simulated.persona.random.lognormvariate(3, 0.5), 3)
    move = None
    for _ in range(TRIES):
        try:
            move = journey.answer(
                page, page.step.simulate(page.visit, page.shown, simulated.persona), seconds
            )
        except RejectedError:
            continue
        contradicts = any(doubt.name == "contradiction" for doubt in move.doubts)
        if move.ending != "screened_out" and contradicts == (
            simulated.contradicts and can_contradict
        ):
            break
    if move is None:
        raise InputError(f"Step “{page.step.id}” accepts no simulated answer. Check its limits.")
    return move
