"""Turns a first post into a participant, exactly once."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from random import Random

from django.db import transaction
from django.utils import timezone

from weighin.fieldwork.assignment import Place, least_filled, places_held
from weighin.fieldwork.journey import Journey
from weighin.fieldwork.models import Participant
from weighin.fieldwork.progress import find_standing, store
from weighin.platforms.catalogue import is_placeholder
from weighin.steps.base import Doubt, Form
from weighin.studies.definition import Recruitment
from weighin.studies.lifecycle import lock
from weighin.studies.models import Study

MAX_ID_LENGTH = 200
MAX_ARRIVALS_A_MINUTE = 6000


class ClosedError(Exception):
    """The study takes no new participants."""


class AlreadyBegunError(Exception):
    """This id began under another submission."""


class TooManyArrivalsError(Exception):
    pass


@dataclass(frozen=True)
class Arrival:
    external_id: str = ""
    submission_id: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    unfilled: bool = False
    """The link carried a placeholder, or something else that cannot be an id."""
    is_test: bool = False
    captcha_score: float | None = None
    simulated: Counter[Place] | None = None
    """For a simulated person, the places held so far, which a rehearsal counts as it goes."""


def usable_id(text: str) -> str:
    text = text.strip()
    return (
        text
        if len(text) <= MAX_ID_LENGTH and text.isprintable() and not is_placeholder(text)
        else ""
    )


def read_link(recruitment: Recruitment, query: Mapping[str, str], typed_id: str = "") -> Arrival:
    given = {name.casefold(): value for name, value in query.items()}

    def parameter(name: str) -> str:
        return given.get(name.casefold(), "") if name else ""

    linked_id = usable_id(parameter(recruitment.id_name))
    external_id = linked_id or usable_id(typed_id)
    others = {name: usable_id(parameter(name)) for name in recruitment.platform.other_parameters}
    return Arrival(
        external_id=external_id,
        submission_id=usable_id(parameter(recruitment.submission_name)),
        parameters={name: value for name, value in others.items() if value},
        unfilled=bool(parameter(recruitment.id_name)) and not linked_id,
        is_test=external_id in recruitment.testers,
    )


def token_to_resume(study: Study, arrival: Arrival) -> str | None:
    if not arrival.external_id or arrival.is_test:
        return None
    earlier = study.participants.filter(external_id=arrival.external_id, is_test=False)
    tokens = dict(earlier.values_list("submission_id", "token"))
    token = tokens.get(arrival.submission_id) or tokens.get("")
    if tokens and not token:
        raise AlreadyBegunError
    return token


@transaction.atomic
def admit(
    study: Study, arrival: Arrival, form: Form, *, token: str, seed: int, seconds: float | None
) -> str:
    """Record the consent page and return the participant's token. Raises `RejectedError` too."""
    study = lock(study)
    if resumed := token_to_resume(study, arrival):
        return resumed
    if find_standing(token):
        return token
    real = not arrival.is_test and arrival.simulated is None
    if real and study.state != Study.State.OPEN:
        raise ClosedError
    now = timezone.now()
    number = (
        study.participants.order_by("-number").values_list("number", flat=True).first() or 0
    ) + 1
    if real and number > MAX_ARRIVALS_A_MINUTE:
        recent = study.participants.filter(started_at__gt=now - timedelta(minutes=1))
        if recent.filter(number=number - MAX_ARRIVALS_A_MINUTE).exists():
            raise TooManyArrivalsError

    assert study.version is not None
    definition = study.definition
    held = places_held(study) if real else arrival.simulated or Counter()
    full = real and definition.places and held.total() >= definition.places
    place = None if full else least_filled(definition, held, Random(seed))
    journey = Journey(definition, seed, *(place or ("", 0)))
    move = journey.answer(journey.page(0), form, seconds)
    if place is None and move.ending != "no_consent":
        move = replace(move, ending="full")
    condition, block = place if place and move.ending != "no_consent" else ("", 0)
    doubts = [Doubt("unfilled_id")] * arrival.unfilled
    if definition.captcha and arrival.captcha_score is None:
        doubts.append(Doubt("captcha_unchecked"))
    Participant.objects.create(
        study=study,
        version=study.version,
        number=number,
        token=token,
        external_id=arrival.external_id,
        submission_id=arrival.submission_id,
        parameters=arrival.parameters,
        is_test=arrival.is_test,
        captcha_score=arrival.captcha_score,
        seed=seed,
        condition=condition,
        block=block,
        started_at=now,
        last_seen_at=now,
    )
    standing = find_standing(token)
    assert standing is not None
    store(standing, [replace(move, doubts=doubts)])
    return token
