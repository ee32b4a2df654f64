"""Loading, opening and closing studies."""

import re
from datetime import datetime
from hashlib import sha256

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import F
from django.utils import timezone

from weighin.errors import InputError, suggest
from weighin.steps.images import IMAGE_TYPES, fingerprint
from weighin.studies.files import StudyFiles
from weighin.studies.log import record
from weighin.studies.models import Study, Version, VersionFile
from weighin.studies.readiness import refuse_obstacles

REHEARSAL_SUFFIX = "-rehearsal"


def find_study(slug: str) -> Study:
    study = Study.objects.select_related("version").filter(slug=slug).first()
    if study is None:
        slugs = Study.objects.order_by("slug").values_list("slug", flat=True)
        remedy = suggest(slug, slugs) if slugs else "Load one with `weighin study load`."
        raise InputError(f"There is no study called “{slug}”. {remedy}")
    return study


def lock(study: Study) -> Study:
    """A fresh copy, which nobody else can change until the transaction ends."""
    # Every arrival runs it, and the ORM is slow to build it. SQLite has locked everything already.
    clause = "FOR NO KEY UPDATE" if connection.features.has_select_for_update else ""
    for fresh in Study.objects.raw(
        f"SELECT * FROM studies_study WHERE id = %s {clause}", [study.pk]
    ):
        return fresh
    raise Study.DoesNotExist


def mark_changed(study_id: int) -> None:
    Study.objects.filter(pk=study_id).update(revision=F("revision") + 1)


def mark_rejudged(study_id: int) -> None:
    """Someone who had already left may now count differently."""
    Study.objects.filter(pk=study_id).update(revision=F("revision") + 1, tally=None)


def claim_slug(slug: str) -> Study:
    """The study of that name, locked. A new one has no version until the caller gives it one."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,59}", slug) or slug.endswith(REHEARSAL_SUFFIX):
        raise InputError(
            f"“{slug}” cannot name a study. Use up to 60 lower-case letters, digits and hyphens, "
            f"not ending in “{REHEARSAL_SUFFIX}”."
        )
    return lock(Study.objects.get_or_create(slug=slug)[0])


def adopt(study: Study, files: StudyFiles) -> Study:
    content = files.definition.model_dump_json()
    version, new = study.versions.get_or_create(
        digest=sha256(content.encode()).hexdigest(), defaults={"content": content}
    )
    # A file that differs only in comments or layout is the same version, and is still worth keeping.
    if new or files_of(version).files != files.files:
        version.files.all().delete()
        VersionFile.objects.bulk_create(
            VersionFile(
                version=version,
                name=name,
                content=data,
                fingerprint=fingerprint(data) * name.lower().endswith(tuple(IMAGE_TYPES)),
            )
            for name, data in files.files.items()
        )
    if study.version != version:
        Study.objects.filter(pk=study.pk).update(version=version)
        mark_rejudged(study.pk)
        study.refresh_from_db()
    return study


def files_of(version: Version) -> StudyFiles:
    return StudyFiles(
        version.definition, {file.name: bytes(file.content) for file in version.files.all()}
    )


def open_study(study: Study, user: User | None = None) -> None:
    if study.rehearsal_of_id:
        raise InputError(f"“{study.slug}” is a rehearsal. Open the study that it rehearses.")
    refuse_obstacles(study)
    if study.ids_stripped:
        raise InputError(
            "Without its platform ids this study could admit people twice. Open a copy."
        )
    if study.closes_at and study.closes_at <= timezone.now():
        study.closes_at = None
    if study.state == Study.State.CLOSED:
        # It would close again at once.
        study.closes_at_target = False
    study.state, study.closed_at = Study.State.OPEN, None
    study.opened_at = study.opened_at or timezone.now()
    study.save(update_fields=["state", "opened_at", "closed_at", "closes_at", "closes_at_target"])
    record(study, user, "opened")


def pause(study: Study, user: User | None = None) -> None:
    """Newcomers are asked to come back. People under way carry on."""
    if not Study.objects.filter(pk=study.pk, state=Study.State.OPEN).update(
        state=Study.State.PAUSED
    ):
        raise InputError(f"“{study.slug}” is not open, so it cannot be paused.")
    study.state = Study.State.PAUSED
    record(study, user, "paused")


def schedule_closing(study: Study, at: datetime | None, at_target: bool, user: User | None) -> None:
    if at and at <= timezone.now():
        raise InputError("That time has passed. Choose a later one, or close the study now.")
    if at_target and not study.definition.places:
        raise InputError("The study has no target yet. Set its number of places first.")
    study.closes_at, study.closes_at_target = at, at_target
    study.save(update_fields=["closes_at", "closes_at_target"])
    plans = [f"on {at:%Y-%m-%d at %H:%M} UTC" if at else "", "at the target" * at_target]
    record(study, user, "closing set", " or ".join(filter(None, plans)) or "by hand")


def stop_arrivals(study: Study, user: User | None = None) -> None:
    study.state, study.closed_at = Study.State.CLOSED, study.closed_at or timezone.now()
    study.save(update_fields=["state", "closed_at"])
    record(study, user, "closed")
