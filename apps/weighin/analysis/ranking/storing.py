"""A study's shortlist. Every analysis of the study ranks it, until it is replaced or removed."""

from django.contrib.auth.models import User
from django.db import transaction

from weighin.analysis.ranking.inputs import shortlist_of
from weighin.analysis.ranking.shortlist import Shortlist
from weighin.analysis.scheduling import request_analysis
from weighin.errors import InputError
from weighin.jobs.models import Job
from weighin.science.ranking.example import example_cases
from weighin.steps.model_choice import ModelChoice
from weighin.studies import lifecycle
from weighin.studies.log import record
from weighin.studies.models import CandidateModels, Study


def choice_step(study: Study) -> ModelChoice:
    step = study.definition.step_of_type(ModelChoice)
    if step is None:
        raise InputError(
            f"“{study.slug}” has no model_choice step, so it says nothing about which models "
            "people prefer. Use a study that has one, such as job-matching."
        )
    return step


def stored_shortlist(study: Study) -> Shortlist | None:
    row = CandidateModels.objects.filter(study=study).first()
    return Shortlist.model_validate_json(row.content) if row else None


@transaction.atomic
def replace_shortlist(study: Study, shortlist: Shortlist | None, user: User | None = None) -> Job:
    """Returns the analysis that takes the change in."""
    study = lifecycle.lock(study)
    CandidateModels.objects.filter(study=study).delete()
    if shortlist:
        CandidateModels.objects.create(study=study, content=shortlist.model_dump_json())
        record(study, user, "candidate models loaded", shortlist.source)
    else:
        record(study, user, "candidate models removed")
    lifecycle.mark_changed(study.pk)
    return request_analysis(study, user=user)


def example_shortlist(study: Study) -> Shortlist:
    models = example_cases()
    facts = [models.pop(name) == 1 for name in ("truth", "protected", "qualified")]
    reading = ["The demo made up these cases, and trained the models on others like them."]
    return shortlist_of("the demo's made-up applicants", models, facts, choice_step(study), reading)
