"""Loading, opening and closing studies."""

import re
from hashlib import sha256

from django.conf import settings
from django.db.models import F
from django.utils import timezone

from weighin.errors import InputError, suggest
from weighin.studies.files import StudyFiles
from weighin.studies.models import Study, Version, VersionFile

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
    return Study.objects.select_for_update(no_key=True).get(pk=study.pk)


def mark_changed(study_id: int) -> None:
    Study.objects.filter(pk=study_id).update(revision=F("revision") + 1)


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
    if new:
        VersionFile.objects.bulk_create(
            VersionFile(version=version, name=name, content=data)
            for name, data in files.files.items()
        )
    if study.version != version:
        Study.objects.filter(pk=study.pk).update(version=version)
        mark_changed(study.pk)
        study.refresh_from_db()
    return study


def files_of(version: Version) -> StudyFiles:
    return StudyFiles(
        version.definition, {file.name: bytes(file.content) for file in version.files.all()}
    )


def open_study(study: Study) -> None:
    if study.rehearsal_of_id:
        raise InputError(f"“{study.slug}” is a rehearsal. Open the study that it rehearses.")
    if study.definition.captcha and not settings.RECAPTCHA_SECRET:
        raise InputError("This study has a captcha. Set WEIGHIN_RECAPTCHA_SECRET and restart.")
    study.state, study.closed_at = Study.State.OPEN, None
    study.opened_at = study.opened_at or timezone.now()
    study.save(update_fields=["state", "opened_at", "closed_at"])


def stop_arrivals(study: Study) -> None:
    study.state, study.closed_at = Study.State.CLOSED, study.closed_at or timezone.now()
    study.save(update_fields=["state", "closed_at"])
