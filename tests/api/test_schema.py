"""Schemathesis sends valid and invalid requests to every operation, and checks the answers."""

import pytest
import schemathesis
from django.core.cache import cache
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from drf_spectacular.validation import validate_schema
from hypothesis import HealthCheck, given, settings, strategies
from schemathesis.specs.openapi import checks

from tests.support.studies import work
from tests.support.visitor import arrive
from weighin.analysis.scheduling import close_study
from weighin.api.models import Token
from weighin.api.reference import document

CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
OPERATIONS = [(path, method) for path, item in document()["paths"].items() for method in item]


@pytest.fixture
def application(monkeypatch):
    """It keeps its connection between requests, since the test's data is not committed."""
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)
    return get_wsgi_application()


def test_the_document_is_valid_and_the_page_shows_all_of_it(client):
    validate_schema(served := client.get("/api/schema/").json())
    page = client.get("/api/docs/").text
    for path, method in OPERATIONS:
        assert page.count(f'id="{served["paths"][path][method]["operationId"]}"') == 1


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_no_request_gives_a_server_error_or_an_undocumented_answer(
    application, owner, study, path, method
):
    arrive().advance()
    job = close_study(study)
    work()
    real = {
        "slug": "demo",
        "digest": study.version.digest,
        "number": 1,
        "key": "prolific",
        "listing": "reconciliation",
        "job_id": job.pk,
        "name": "report.html",
    }
    headers = {"Authorization": f"Bearer {Token.issue(owner, 'fuzzing')}"}
    operation = schemathesis.openapi.from_wsgi("/api/schema/", application)[path][method]
    cases = [operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode]

    @settings(max_examples=settings().max_examples // 2, suppress_health_check=list(HealthCheck))
    @given(case=strategies.one_of(cases))
    def check(case):
        # Made-up names end at a 404, so real ones take their place one by one.
        for name in [None, *(case.path_parameters or ())]:
            if name:
                case.path_parameters[name] = real[name]
            if name and isinstance(case.body, dict) and "base" in case.body:
                case.body["base"] = real["digest"]
            cache.clear()
            with transaction.atomic():
                case.call_and_validate(headers=headers, checks=CHECKS)
                transaction.set_rollback(True)

    check()
