"""Turns a first post into a participant, exactly once."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from random import Random
from urllib.parse import urlsplit

from django.db import connection, transaction
from django.utils import timezone

from weighin.fieldwork.assignment import Place, least_filled, places_held_before
from weighin.fieldwork.journey import Journey
from weighin.fieldwork.links import SOURCE_PARAMETER
from weighin.fieldwork.matching import id_digest
from weighin.fieldwork.models import Outcome, Participant, SpentProof, Submission
from weighin.fieldwork.progress import Standing, store
from weighin.fieldwork.sql import rows_of
from weighin.platforms.catalogue import is_placeholder
from weighin.platforms.submissions import MAX_ID_LENGTH
from weighin.steps.base import Doubt, Ending, Form
from weighin.studies.definition import Definition
from weighin.studies.lifecycle import lock
from weighin.studies.models import Study, Version
from weighin.studies.recruitment import Recruitment

MAX_ARRIVALS_A_MINUTE = 6000
MAX_TEST_RUNS_A_MINUTE = 600
SAW_NOTHING = (Outcome.NO_CONSENT, Outcome.FULL, Outcome.BARRED)
_STUDY = """
    SELECT s.*, digest AS version_digest
    FROM studies_study s JOIN studies_version v ON v.id = s.version_id WHERE slug = %s
"""
_VISITS = """
    SELECT source, submission_id, token, outcome FROM fieldwork_participant
    WHERE study_id = %s AND external_id = %s AND NOT is_test
"""
_BEGAN_SINCE = """
    SELECT 1 FROM fieldwork_participant WHERE study_id = %s AND number = %s AND started_at > %s
"""
_EARLIER = """
    SELECT (SELECT MAX(number) FROM fieldwork_participant WHERE study_id = %(study)s),
        EXISTS (SELECT 1 FROM fieldwork_participant WHERE study_id = %(study)s AND external_id = %(id)s),
        EXISTS (SELECT 1 FROM fieldwork_submission WHERE study_id = %(study)s AND external_id = %(id)s),
        EXISTS (SELECT 1 FROM fieldwork_participant WHERE token = %(token)s)
"""


class TurnedAwayError(Exception):
    """Nothing was stored. `reason` names the words to show."""

    def __init__(self, reason: str, status: int = 200) -> None:
        super().__init__(reason)
        self.reason, self.status = reason, status


class FullError(Exception):
    """Raised in the place of the `full` ending, for a caller that can look for freed places."""


@dataclass(frozen=True)
class Arrival:
    source: Recruitment
    external_id: str = ""
    submission_id: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    unfilled: bool = False
    """The link carried a placeholder, or something else that cannot be an id."""
    is_test: bool = False
    captcha_score: float | None = None
    captcha_nonce: str = ""
    doubts: tuple[Doubt, ...] = ()
    simulated: Counter[Place] | None = None
    """For a simulated person, the places held so far, which a rehearsal counts as it goes."""


def study_behind(slug: str) -> Study | None:
    for study in Study.objects.raw(_STUDY, [slug]):
        version = study.version_id, study.pk, vars(study).pop("version_digest")
        study.version = Version.from_db("default", ["id", "study_id", "digest"], version)
        return study
    return None


def usable_id(text: str) -> str:
    text = text.strip()
    usable = len(text) <= MAX_ID_LENGTH and text.isprintable() and not is_placeholder(text)
    return text if usable else ""


def read_link(definition: Definition, query: Mapping[str, str], typed_id: str = "") -> Arrival:
    given = {name.casefold(): value for name, value in query.items()}

    def parameter(name: str) -> str:
        return given.get(name.casefold(), "") if name else ""

    # Some platforms append "?their=parameters" to a link that has a query already.
    key, _, appended = parameter(SOURCE_PARAMETER).partition("?")
    if appended:
        name, _, given[name.casefold()] = appended.partition("=")
    sources = list(definition.sources.values())
    if key and key not in definition.sources:
        raise TurnedAwayError("retired", 404)
    source = definition.sources.get(key) or next(
        (one for one in sources if parameter(one.id_name)), sources[0]
    )
    linked_id = usable_id(parameter(source.id_name))
    external_id = linked_id or source.platform.id_case(usable_id(typed_id))
    others = {name: usable_id(parameter(name)) for name in source.platform.other_parameters}
    return Arrival(
        source,
        external_id=external_id,
        submission_id=usable_id(parameter(source.submission_name)),
        parameters={name: value for name, value in others.items() if value},
        unfilled=bool(parameter(source.id_name)) and not linked_id,
        is_test=external_id.casefold() in map(str.casefold, source.testers),
    )


def token_to_resume(study: Study, arrival: Arrival) -> str | None:
    if not arrival.external_id or arrival.is_test:
        return None
    if study.erased_ids and id_digest(study, arrival.external_id) in study.erased_ids:
        raise TurnedAwayError("full")
    tokens = {}
    for source, submission_id, token, outcome in rows_of(_VISITS, [study.pk, arrival.external_id]):
        # Someone who found the study full may try again with a new submission.
        another = arrival.submission_id and submission_id not in (arrival.submission_id, "")
        if another and outcome == Outcome.FULL:
            continue
        if source == arrival.source.key:
            tokens[submission_id] = token
        elif _one_pool(study.definition.sources.get(source), arrival.source):
            raise TurnedAwayError("begun")
    found = tokens.get(arrival.submission_id) or tokens.get("")
    if tokens and not found:
        raise TurnedAwayError("begun")
    return found


def _one_pool(first: Recruitment | None, second: Recruitment) -> bool:
    """Two panels, or two schools' SONAs, can give one number to different people."""
    if first is None or first.name != second.name:
        return False
    hosts = {urlsplit(one.exit("complete").url or "").netloc for one in (first, second)}
    return len(hosts) == 1 or not second.platform.url_carries_id


def refuse_unless_open(study: Study) -> None:
    if study.rehearsal_of_id:
        raise TurnedAwayError("rehearsal")
    overdue = study.closes_at and study.closes_at <= timezone.now()
    if study.state != Study.State.OPEN or overdue:
        raise TurnedAwayError("closed" if overdue else study.state)


@transaction.atomic
def admit(
    study: Study,
    arrival: Arrival,
    form: Form,
    *,
    token: str,
    seed: int,
    seconds: float | None,
    raise_if_full: bool = False,
) -> str:
    """Record the consent page and return the participant's token. Raises `RejectedError` too."""
    # Arrivals take turns from here on, so every trip to the database counts.
    seen, study = study.version, lock(study)
    if seen and seen.pk == study.version_id:
        study.version = seen
    about = {"study": study.pk, "id": arrival.external_id or None, "token": token}
    ((last, id_is_known, id_is_reported, token_is_taken),) = rows_of(_EARLIER, about)
    if (id_is_known or study.erased_ids) and (resumed := token_to_resume(study, arrival)):
        return resumed
    if token_is_taken:
        return token
    real = not arrival.is_test and arrival.simulated is None
    number = max(last or 0, study.last_erased) + 1
    if real:
        refuse_unless_open(study)
        _refuse_a_flood(study, number)
    elif arrival.is_test:
        _refuse_a_flood_of_tests(study, number)

    assert study.version is not None
    definition, now = study.definition, timezone.now()
    held = places_held_before(study, number) if real else arrival.simulated or Counter()
    place = least_filled(definition, held, Random(seed))
    journey = Journey(definition, seed, place.condition, place.block)
    move = journey.answer(journey.page(0), form, seconds)
    if move.ending == "no_consent":
        # Only what it takes to send them back, now and if they open the link again.
        arrival = Arrival(
            arrival.source, arrival.external_id, arrival.submission_id, is_test=arrival.is_test
        )
        move = replace(move, seconds=None)
    else:
        arrival = _without_replay(arrival)
        doubts = [*arrival.doubts, *[Doubt("unfilled_id")] * arrival.unfilled]
        ending = _reason_to_refuse(study, arrival, held) if real else None
        if ending == "full" and raise_if_full:
            raise FullError
        move = replace(move, doubts=doubts, ending=ending or move.ending)
    place = Place("", 0) if move.ending in SAW_NOTHING else place
    person = Participant.objects.create(
        study=study,
        version=study.version,
        number=number,
        token=token,
        source=arrival.source.key,
        external_id=arrival.external_id,
        submission_id=arrival.submission_id,
        parameters=arrival.parameters,
        is_test=arrival.is_test,
        captcha_score=arrival.captcha_score,
        seed=seed,
        condition=place.condition,
        block=place.block,
        started_at=now,
        last_seen_at=now,
    )
    if real and arrival.submission_id and id_is_reported:
        # The platform may have reported them while they were reading the consent page.
        ids = {name: getattr(person, name) for name in ("source", "external_id", "submission_id")}
        Submission.objects.filter(study=study, participant=None, **ids).update(participant=person)
    store(Standing.of(person), [move])
    return token


def _refuse_a_flood(study: Study, number: int) -> None:
    if number > MAX_ARRIVALS_A_MINUTE:
        since = connection.ops.adapt_datetimefield_value(timezone.now() - timedelta(minutes=1))
        if rows_of(_BEGAN_SINCE, [study.pk, number - MAX_ARRIVALS_A_MINUTE, since]):
            raise TurnedAwayError("busy", 429)


def _refuse_a_flood_of_tests(study: Study, number: int) -> None:
    """Far lower, so that a leaked preview link cannot use up the real arrivals' allowance."""
    recent = study.participants.filter(
        number__gte=number - MAX_ARRIVALS_A_MINUTE - MAX_TEST_RUNS_A_MINUTE,
        is_test=True,
        started_at__gt=timezone.now() - timedelta(minutes=1),
    )
    if recent.count() >= MAX_TEST_RUNS_A_MINUTE:
        raise TurnedAwayError("busy", 429)


def _without_replay(arrival: Arrival) -> Arrival:
    nonce = arrival.captcha_nonce
    replayed = nonce and not SpentProof.objects.get_or_create(nonce=nonce)[1]
    return replace(arrival, captcha_score=0.0) if replayed else arrival


def _reason_to_refuse(study: Study, arrival: Arrival, held: Counter[Place]) -> Ending | None:
    definition = study.definition
    if definition.bar_studies and arrival.external_id:
        earlier = Participant.objects.filter(
            study__slug__in=definition.bar_studies, external_id=arrival.external_id, is_test=False
        )
        for person in earlier.exclude(outcome__in=SAW_NOTHING).select_related("version"):
            if _one_pool(person.version.definition.sources[person.source], arrival.source):
                return "barred"
    return "full" if definition.places and held.total() >= definition.places else None
