import pytest

from tests.support.studies import LOANS, checked, work
from weighin.fieldwork.versions import create_study

PLANS = "/api/studies/loans/plans/"


@pytest.fixture(autouse=True)
def loans(owner):
    return create_study("loans", checked(LOANS), owner)


def test_a_plan_is_started_once_and_leaves_its_table(api):
    job = api.post(PLANS, {"sizes": [20, 10], "tasks": [3], "runs": 20}).json()
    assert api.post(PLANS, {"sizes": [10, 20], "tasks": [3], "runs": 20}).json()["id"] == job["id"]
    work()
    (listed,) = api.get(PLANS).json()["results"]
    assert (listed["state"], listed["settings"]["sizes"]) == ("done", [10, 20])
    assert api.get(f"/api/jobs/{job['id']}/files/plan.csv").status_code == 200


@pytest.mark.parametrize(
    "options",
    [{"sizes": []}, {"sizes": [1]}, {"strength": "nan"}, {"segment_metric": "x"}, {"size": 10}],
)
def test_bad_options_start_nothing(api, loans, options):
    assert api.post(PLANS, options).status_code == 400
    assert not loans.jobs.exists()
