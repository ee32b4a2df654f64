"""Times every dashboard page and API call, and counts its queries, at two sizes of study.

python benchmarks/pages.py [PARTICIPANTS]      (with WEIGHIN_DATA_DIR set to a scratch folder)
"""

import statistics
import sys
import time

from common import print_table
from crowd import fill
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from weighin.analysis.handlers import HANDLERS
from weighin.analysis.scheduling import latest_analysis, request_analysis
from weighin.fieldwork.matching import absorb
from weighin.jobs.runner import run_job
from weighin.platforms.submissions import Reported

STUDY_PAGES = (
    "design/ design/steps/demographics/ design/source/ design/versions/ design/preview/page/?page=5 "
    "design/print/ rehearse/ recruit/ monitor/ people/ people/?q=person-1000000000000005 "
    "people/?kind=withdrawn people/?kind=excluded people/7/ people/7/pages/2/ results/ export/ pay/ team/"
)
API_PAGES = ("", "participants/", "participants/7/")
ROUNDS = 5


def with_platform_table(study):
    if not study.submissions.exists():
        ids = study.participants.values_list("external_id", "submission_id")
        reports = [
            Reported(*pair, "submitted", "JOBMATCH", 900.0, attributes={"sex": "x"}) for pair in ids
        ]
        absorb(study, study.definition.sources["prolific"], reports)
        with connection.cursor() as cursor:
            cursor.execute("ANALYZE")
    return study


def analysed(study):
    if not latest_analysis(study, state="done"):
        # Among copies of 200 people, a search would go on finding segments.
        run_job(request_analysis(study, {"segments": 5}).pk, HANDLERS)
    assert latest_analysis(study, state="done")


def measure(client, path):
    with CaptureQueriesContext(connection) as queries:
        started = time.perf_counter()
        assert client.get(path, HTTP_HOST="localhost").status_code == 200, path
        return 1000 * (time.perf_counter() - started), len(queries)


def main(participants):
    sizes = {"usual": 1000, "crowd": participants}
    for slug, size in sizes.items():
        analysed(with_platform_table(fill(size, slug)))
    client = Client()
    user, _ = User.objects.get_or_create(username="benchmark", is_superuser=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    paths = ["/", *(f"/studies/{{}}/{page}" for page in STUDY_PAGES.split())]
    paths += [f"/api/studies/{{}}/{page}" for page in API_PAGES]
    rows = []
    for path in paths:
        runs = [[measure(client, path.format(slug)) for slug in sizes] for _ in range(ROUNDS)]
        times = [statistics.median(run[size][0] for run in runs) for size in (0, 1)]
        rows.append(
            [path.format("S"), *(f"{ms:.0f}" for ms in times), *(count for _, count in runs[-1])]
        )
    header = [f"{what}, {size:,}" for what in ("ms", "queries") for size in sizes.values()]
    print_table(["Page", *header], rows)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
