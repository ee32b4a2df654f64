"""A study's link to Prolific's API, and keeping up with the submissions there."""

import re
from base64 import urlsafe_b64encode
from contextlib import suppress
from datetime import timedelta
from math import ceil

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import F, Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from weighin.errors import InputError
from weighin.fieldwork.matching import absorb, refuse_without_ids
from weighin.fieldwork.models import Connection
from weighin.fieldwork.recruiting import find_source
from weighin.platforms.prolific import PAGE_SIZE, Prolific
from weighin.studies.log import record
from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

# Nobody gets from a freed place to the end of the consent page faster.
FRESH_ENOUGH = timedelta(seconds=3)
AFTER_A_FAILURE = timedelta(seconds=15)
MAX_REMOTE_STUDIES = 20
PAGES_FOR_A_NEWCOMER = 5


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("api token", "", algorithm="sha256").digest()))


def connect(
    study: Study, source: Recruitment, token: str, ids: str, user: User | None
) -> Connection:
    """Stored only if Prolific accepts them. The token is encrypted with the site's secret key."""
    remote = list(dict.fromkeys(ids.replace(",", " ").split()))
    refuse_without_ids(study)
    if not source.platform.has_api:
        raise InputError(f"Weigh-in cannot connect to {source.title}. Import its table instead.")
    if not re.fullmatch(r"[!-~]{8,500}", token := token.strip()):
        raise InputError("That is not an API token. Copy it again from Prolific's settings.")
    if not 0 < len(remote) <= MAX_REMOTE_STUDIES or not all(map(str.isalnum, remote)):
        raise InputError("Give the study's id on Prolific: the letters and digits in its address.")
    for name in remote:
        next(Prolific(token, settings.PROLIFIC_ORIGIN, patient=False).submissions(name), None)
    sealed = _cipher().encrypt(token.encode()).decode()
    record(study, user, "connected", source.title)
    return study.connections.update_or_create(
        source=source.key,
        defaults={"sealed_token": sealed, "remote_studies": remote, "problem": ""},
    )[0]


def client(connection: Connection, *, patient: bool = True) -> Prolific:
    try:
        token = _cipher().decrypt(connection.sealed_token).decode()
    except InvalidToken:
        raise InputError("The site's secret key has changed. Enter the API token again.") from None
    return Prolific(token, settings.PROLIFIC_ORIGIN, patient)


def fetch(connection: Connection, *, patient: bool = True) -> None:
    """All pages or nothing, so that a list cut short is never taken for the whole.

    While someone waits, the earlier pages of a long list are left as they were last fetched.
    """
    row, study = Connection.objects.filter(pk=connection.pk), connection.study
    row.update(tried_at=timezone.now())
    try:
        source, api = find_source(study, connection.source), client(connection, patient=patient)
        starts = {
            name: 1 if patient else _first_recent_page(connection, name)
            for name in connection.remote_studies
        }
        reports = [one for name, page in starts.items() for one in api.submissions(name, page)]
        absorb(study, source, reports, patient=patient)
    except InputError as error:
        row.update(problem=str(error))
        raise
    whole = max(starts.values()) == 1
    row.update(fetched_at=timezone.now() if whole else F("fetched_at"), problem="")


def _first_recent_page(connection: Connection, remote_study: str) -> int:
    known = connection.study.submissions.filter(source=connection.source, remote_study=remote_study)
    return max(1, ceil(known.count() / PAGE_SIZE) - PAGES_FOR_A_NEWCOMER + 1)


def look_for_returns(study: Study) -> None:
    """While a newcomer waits. In a crowd, one of them asks for all."""
    now = timezone.now()
    due = study.connections.exclude(tried_at__gt=now - FRESH_ENOUGH).exclude(
        ~Q(problem=""), tried_at__gt=now - AFTER_A_FAILURE
    )
    for connection in due.all():
        if due.filter(pk=connection.pk).update(tried_at=timezone.now()):
            with suppress(InputError):
                fetch(connection, patient=False)
