"""Loads a study file, with care for the people who have already answered an earlier version."""

from collections import defaultdict
from collections.abc import Iterator

from django.contrib.auth.models import User
from django.db import transaction

from weighin.errors import InputError
from weighin.fieldwork.journey import contradictions, quotas_of
from weighin.fieldwork.models import Answer, Flag, Participant
from weighin.steps.base import Json, same_words
from weighin.studies import lifecycle
from weighin.studies.definition import Definition
from weighin.studies.files import StudyFiles
from weighin.studies.log import record
from weighin.studies.materials import with_table
from weighin.studies.models import Role, Study, definition_of
from weighin.studies.readiness import refuse_new_obstacles
from weighin.studies.team import studies_of


@transaction.atomic
def load_study(slug: str, files: StudyFiles, user: User | None = None) -> Study:
    """Create the study or give it a new version. People in progress keep the one they began."""
    study = lifecycle.claim_slug(slug)
    answered = study.versions.filter(participants__is_test=False).distinct()
    if reasons := {
        text for version in answered for text in _conflicts(version.definition, files.definition)
    }:
        raise InputError(
            "\n".join(
                [
                    f"People have answered a version of “{slug}” that this one cannot be pooled with.",
                    *sorted(reasons),
                    "Undo these changes, or make them in a copy of the study under a new name.",
                ]
            )
        )
    if study.state in (Study.State.OPEN, Study.State.PAUSED):
        refuse_new_obstacles(study.definition, files.definition)
    before = study.version
    if user:
        _may_bar(
            user,
            {*files.definition.bar_studies} - {*(before.definition.bar_studies if before else ())},
        )
        if not before:
            study.members.create(user=user, role=Role.OWNER)
    study = lifecycle.adopt(study, files)
    if before and _rules(before.definition) != _rules(files.definition):
        _apply_rules_again(study)
    if study.version and before != study.version:
        record(study, user, "new version" if before else "created", study.version.digest[:12])
    return study


@transaction.atomic
def create_study(slug: str, files: StudyFiles, user: User) -> Study:
    if lifecycle.claim_slug(slug).version:
        raise InputError(f"There is a study called “{slug}” already. Choose another name.")
    return load_study(slug, files, user)


def swap_table(study: Study, role: str, content: bytes, user: User | None = None) -> Study:
    """Make a new version in which the stimuli, or a scale's wording, come from this table."""
    study.refresh_from_db()
    return load_study(study.slug, with_table(study, role, content), user)


def _may_bar(user: User, slugs: set[str]) -> None:
    """Barring shows who took the other study."""
    for slug in slugs.difference(studies_of(user).values_list("slug", flat=True)):
        raise InputError(f"You have no study called “{slug}” whose participants could be barred.")


def _conflicts(earlier: Definition, later: Definition) -> Iterator[str]:
    for step in later.steps:
        yield from filter(None, map(step.conflict, earlier.steps))
    for name, column in later.columns.items():
        before = earlier.columns.get(name, column)
        # A code has to keep its meaning. Rewording an option is fine; moving one is not.
        places = {label: code for code, label in before.codes.items()}
        moved = any(places.get(label, code) != code for code, label in column.codes.items())
        rescaled = "integer" in (column.type, before.type) and len(column.codes) != len(
            before.codes
        )
        # A rating is stored as a number, so nothing but its label says what it meant.
        relabelled = column.type == "integer" and not all(
            same_words(label, before.codes.get(code, label)) for code, label in column.codes.items()
        )
        if moved or rescaled or relabelled or (column.type == "list") != (before.type == "list"):
            yield f"The answers to “{name}” would change their meaning. Give the new question a new id."


def _rules(definition: Definition) -> object:
    quotas = {name: quota.who for name, quota in definition.quotas.items()}
    return definition.exclusions.contradictions, quotas


def _apply_rules_again(study: Study) -> None:
    """Exclusion rules and quotas are the newest version's, for everybody."""
    Flag.objects.filter(participant__study=study, name="contradiction").delete()
    steps = {step for version in study.versions.all() for step in version.definition.question_steps}
    answers = Answer.objects.filter(participant__study=study, step__in=steps).order_by("position")
    known: dict[int, Json] = defaultdict(dict)
    fields = ("participant", "participant__condition", "participant__version__digest", "given")
    for person, condition, digest, given in answers.values_list(*fields):
        known[person] |= definition_of(digest).conditions.get(condition, {}) | given
    rules = study.definition.exclusions.contradictions
    Flag.objects.bulk_create(
        Flag(participant_id=person, name=name, detail=detail)
        for person, answered in known.items()
        for name, detail in contradictions(rules, answered, answered)
    )
    study.participants.exclude(quotas="").update(quotas="")
    members = [
        Participant(pk=person, quotas=" ".join(names))
        for person, answered in known.items()
        if (names := quotas_of(study.definition, answered))
    ]
    Participant.objects.bulk_update(members, ["quotas"], batch_size=500)
