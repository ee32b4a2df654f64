"""Loads a study file, with care for the people who have already answered an earlier version."""

from collections import defaultdict
from collections.abc import Iterator

from django.db import transaction

from weighin.errors import InputError
from weighin.fieldwork.journey import contradictions
from weighin.fieldwork.models import Answer, Flag
from weighin.steps.base import Json
from weighin.studies import lifecycle
from weighin.studies.definition import Definition
from weighin.studies.files import StudyFiles
from weighin.studies.materials import with_table
from weighin.studies.models import Study, definition_of


@transaction.atomic
def load_study(slug: str, files: StudyFiles) -> Study:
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
                    "Undo these changes, or load the file under a new name.",
                ]
            )
        )
    rules_change = (
        study.version
        and study.definition.exclusions.contradictions != files.definition.exclusions.contradictions
    )
    study = lifecycle.adopt(study, files)
    if rules_change:
        _flag_contradictions_again(study)
    return study


def swap_table(study: Study, role: str, content: bytes) -> Study:
    """Make a new version in which the stimuli, or a scale's wording, come from this table."""
    study.refresh_from_db()
    return load_study(study.slug, with_table(study, role, content))


def _conflicts(earlier: Definition, later: Definition) -> Iterator[str]:
    for step in later.steps:
        yield from filter(None, map(step.conflict, earlier.steps))
    for name, column in later.columns.items():
        before = earlier.columns.get(name, column)
        # A code has to keep its meaning. Rewording a label is fine; moving one is not.
        places = {label: code for code, label in before.codes.items()}
        moved = any(places.get(label, code) != code for code, label in column.codes.items())
        rescaled = "integer" in (column.type, before.type) and len(column.codes) != len(
            before.codes
        )
        if moved or rescaled or (column.type == "list") != (before.type == "list"):
            yield f"The answers to “{name}” would change their meaning. Give the new question a new id."


def _flag_contradictions_again(study: Study) -> None:
    """Exclusion rules are the newest version's, for everybody."""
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
