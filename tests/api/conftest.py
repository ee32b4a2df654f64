import pytest
from django.core.cache import cache
from rest_framework.test import APIClient

from tests.support.studies import COLOUR, checked, questionnaire
from weighin.api.models import Token
from weighin.fieldwork.versions import create_study
from weighin.studies import lifecycle


@pytest.fixture
def owner(db, django_user_model):
    return django_user_model.objects.create_user("ada", password="right horse")


@pytest.fixture
def api(owner):
    cache.clear()
    client = APIClient(enforce_csrf_checks=True)
    client.default_format = "json"
    client.credentials(HTTP_AUTHORIZATION=f"Bearer {Token.issue(owner, 'tests')}")
    return client


@pytest.fixture
def study(owner):
    study = create_study("demo", checked(questionnaire(COLOUR)), owner)
    lifecycle.open_study(study)
    return study
