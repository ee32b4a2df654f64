"""Removes a person, everybody's platform ids, or a whole study, from everything that is stored."""

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, Q
from django.db.models.functions import Greatest

from weighin.analysis.scheduling import READ_PARTICIPANTS, STUDY_ANALYSIS, request_analysis
from weighin.errors import InputError
from weighin.fieldwork.matching import id_digest
from weighin.fieldwork.models import Erasure, Participant
from weighin.fieldwork.recruiting import sources_to_pay
from weighin.jobs.models import Job, JobFile
from weighin.payments.bonuses import of_ledger
from weighin.payments.ledger import Ledger
from weighin.payments.models import Bonus
from weighin.studies import lifecycle
from weighin.studies.log import record
from weighin.studies.models import Study

CLEARED = "This was cleared, because it held the data of a participant who has been erased."
REMOVED_ID = "(removed)"


@transaction.atomic
def erase(person: Participant, user: User | None) -> int:
    """Returns how many stored results had to go. The latest analysis is run again without them."""
    study = lifecycle.lock(person.study)
    # A job that is running may have read them already. It stores nothing once it is marked failed.
    since = Q(state=Job.State.RUNNING) | Q(state=Job.State.DONE, touched_at__gte=person.started_at)
    jobs = list(study.jobs.filter(since, kind__in=READ_PARTICIPANTS).values_list("pk", "kind"))
    keys = [key for key, _ in jobs]
    Job.objects.filter(pk__in=keys).update(state=Job.State.FAILED, message=CLEARED)
    Job.objects.filter(parent__in=keys).delete()
    JobFile.objects.filter(job__in=keys, is_input=False).delete()
    study.staged_uploads.all().delete()
    if person.external_id:
        study.erased_ids.append(id_digest(study, person.external_id))
        study.save(update_fields=["erased_ids"])
        study.submissions.filter(
            source=person.source, external_id__iexact=person.external_id
        ).delete()
    study.events.filter(participant=person.number).update(detail="")
    record(study, user, "erased", participant=person.number)
    Study.objects.filter(pk=study.pk).update(last_erased=Greatest(F("last_erased"), person.number))
    lifecycle.mark_rejudged(study.pk)
    Erasure.objects.get_or_create(token=person.token)
    Participant.objects.filter(pk=person.pk).delete()
    if any(kind == STUDY_ANALYSIS for _, kind in jobs):
        request_analysis(study)
    return len(jobs)


def _refuse_if_owing(ledger: Ledger) -> None:
    totals, platform = ledger.totals(), ledger.source.platform
    # Elsewhere people are credited as they return, and there may be no records to import.
    needs_approval = ledger.has_table or platform.approve_format != "table"
    unpaid = needs_approval and (totals["approve"] or totals["review"])
    if unpaid or of_ledger(ledger).exclude(state=Bonus.State.PAID).exists():
        raise InputError(
            f"People from {ledger.source.title} have yet to be approved, to be decided on, or to "
            "get their bonus. Pay them, and import or fetch the platform's records again."
        )


@transaction.atomic
def strip_ids(study: Study, user: User | None) -> int:
    """For good. What was imported for the lift table stays."""
    study = lifecycle.lock(study)
    if study.state != Study.State.CLOSED:
        raise InputError("Close the study first: without ids, people could take it twice.")
    for source in sources_to_pay(study).values():
        _refuse_if_owing(Ledger(study, source))
    study.staged_uploads.all().delete()
    identified = study.participants.filter(~Q(external_id="") | ~Q(submission_id=""))
    count = identified.update(external_id="", submission_id=REMOVED_ID)
    study.participants.update(parameters={})
    study.submissions.filter(participant=None).delete()
    study.submissions.update(external_id="", submission_id="", remote_study="", code="")
    study.connections.all().delete()
    Study.objects.filter(pk=study.pk).update(ids_stripped=True, erased_ids=[])
    record(study, user, "platform ids removed", str(count))
    return count


@transaction.atomic
def delete_study(study: Study, user: User | None) -> None:
    study = lifecycle.lock(study)
    if study.state in (Study.State.OPEN, Study.State.PAUSED):
        raise InputError("Close the study before you delete it.")
    study.events.exclude(participant=None).update(detail="")
    record(study, user, "deleted", f"with {study.participants.count()} participants")
    study.delete()
