"""Walks every route with every method, as a stranger, as another study's owner, and in each role.

A new route fails here until `ROUTES` says who may use it.
"""

import io
import re
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import product
from types import SimpleNamespace

import pytest
from django.contrib.auth.models import User
from django.core.cache import cache
from django.db import connection, transaction
from django.test import Client, override_settings
from django.urls import URLResolver, get_resolver, reverse
from django.utils import timezone

from tests.support.prolific import STUDY, TOKEN, FakeProlific
from tests.support.studies import LOANS, checked, questionnaire, study_text, unzip, upload, work
from tests.support.visitor import arrive
from weighin.analysis import scheduling
from weighin.api.models import Token
from weighin.fieldwork.models import Outcome
from weighin.fieldwork.versions import create_study
from weighin.jobs.models import Job
from weighin.payments.models import Bonus
from weighin.studies import lifecycle, team
from weighin.studies.files import EXAMPLES
from weighin.studies.models import Role, Study

pytestmark = pytest.mark.django_db

ADMIN = {"admin"}
OWNER = ADMIN | {"owner"}
EDITOR = OWNER | {"editor"}
VIEWER = EDITOR | {"viewer"}
ACCOUNT = VIEWER | {"outsider"}
ANYONE = ACCOUNT | {"stranger"}
METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")


@dataclass
class Route:
    """Who may use each method. Any other method must be refused, or do no more than GET."""

    get: set | None = None
    post: set | None = None
    put: set | None = None
    delete: set | None = None
    data: dict | None = None
    """A body that changes something when it is allowed. A (name, content) pair is a file."""
    query: str = ""
    arguments: dict = field(default_factory=dict)
    """Values for the path, in the place of the usual ones."""
    refusal: int = 403
    """What a colleague who may not use it gets."""
    prepare: Callable = lambda study: None
    """Brings the closed study into a state in which the request has an effect."""


def each(name, values, **route):
    return [Route(arguments={name: value}, **route) for value in values]


def pay_everybody(study):
    study.submissions.update(status="paid")
    Bonus.objects.update(state=Bonus.State.PAID)


def fail_the_jobs(study):
    Job.objects.update(state=Job.State.FAILED)


CORPUS = (EXAMPLES["tweet-trust"].parent / "practice-posts.csv").read_text("utf-8")
TITLE = "SecretTitle"
TABLE = {"table": ("table.csv", "Participant id,Status\nSecretPid1,APPROVED\n")}
CASES = "truth,protected,forest\n1,1,1\n1,0,1\n0,1,0\n0,0,1\n"
BONUS = {"who": "complete", "amount": "1.00", "reason": "thanks"}
JOBS = [
    *each("job_id", ["{analysis}", "{rehearsal_analysis}"], get=VIEWER),
    # An analysis of a file belongs to whoever uploaded it, who here is the owner.
    Route(get=OWNER, arguments={"job_id": "{file_analysis}"}, refusal=404),
]
ROUTES = {
    "health": Route(ANYONE),
    # Accounts
    "login": Route(ANYONE, ANYONE),
    "logout": Route(post=ANYONE),
    "join": Route(ANYONE, ANYONE, arguments={"key": "{invitation}"}),
    "account": Route(ACCOUNT, ACCOUNT),
    "signed-in": Route(ACCOUNT),
    "make-token": Route(ACCOUNT, ACCOUNT, data={"name": "New"}),
    "revoke-token": Route(post={"owner"}, data={}, refusal=404),
    # Outside any study
    "studies": Route(ACCOUNT),
    "add-study": Route(ACCOUNT, ACCOUNT, data={"origin": "job-matching", "slug": "new"}),
    "analyze-files": Route(ACCOUNT, ACCOUNT),
    # Without a corpus, a build would download one.
    "build-stimuli": Route(ACCOUNT, ACCOUNT, data={"corpus": ("a.csv", CORPUS), "seed": 0}),
    "analysis": JOBS,
    "analysis-archive": JOBS,
    "analysis-file": JOBS,
    "try-again": [
        Route(post=EDITOR, arguments={"job_id": "{analysis}"}, prepare=fail_the_jobs),
        Route(
            post=OWNER, arguments={"job_id": "{file_analysis}"}, refusal=404, prepare=fail_the_jobs
        ),
    ],
    # Design
    "study": Route(VIEWER),
    "design": Route(VIEWER, EDITOR, data={"action": "up loans"}),
    "edit-part": Route(EDITOR, EDITOR),
    "edit-step": Route(EDITOR, EDITOR),
    "add-step": Route(EDITOR, EDITOR, query="type=information"),
    "source": Route(VIEWER, EDITOR, data={"text": study_text()}),
    "preview": Route(VIEWER),
    "preview-frame": Route(VIEWER),
    "print": Route(VIEWER),
    "versions": Route(VIEWER),
    "version": Route(VIEWER, EDITOR),
    "swap": Route(post=EDITOR),
    "version-files": Route(VIEWER),
    "rehearse": Route(VIEWER, EDITOR, data={"participants": 5, "seed": 0}),
    # Recruit
    "recruit": Route(VIEWER),
    "add-platform": Route(post=EDITOR, data={"name": "mturk"}),
    "platform": Route(post=EDITOR, data={"prolific-currency": "EUR", "prolific-complete": "NEW"}),
    "screening": Route(post=EDITOR, data={"places": 9}),
    "closing": Route(post=EDITOR, data={"closes_at": "2999-01-01T00:00"}),
    "change-state": each(
        "action", ["open", "pause", "close"], post=EDITOR, data={}, prepare=lifecycle.open_study
    ),
    # Monitor
    "monitor": Route(VIEWER),
    "people": Route(VIEWER),
    "person": each("number", [1, "{withdrawn}"], get=VIEWER),
    "answered-page": Route(VIEWER),
    "overrule": Route(post=EDITOR, data={"decision": "no", "reason": "A bot"}),
    "erase": Route(post=OWNER, data={"confirm": "1"}),
    # Results and export
    "results": Route(VIEWER, EDITOR, data={"seed": 1}),
    "ranking": Route(VIEWER, EDITOR, data={"table": ("cases.csv", CASES)}),
    "export": Route(VIEWER),
    "export-data": [Route(VIEWER, query="everyone=on"), Route(EDITOR, query="with_ids=on")],
    # Pay
    "pay": Route(EDITOR),
    "pay-source": Route(EDITOR),
    "pay-list": each("name", ["approve", "bonuses", "reconciliation"], get=EDITOR),
    "decide-pay": Route(post=EDITOR, data={"decision": "no", "reason": "A bot"}),
    "person-bonus": Route(post=EDITOR, data=BONUS),
    "grant-bonus": Route(post=EDITOR, data=BONUS),
    "settle-bonuses": Route(
        post=EDITOR, data={"state": "due", "to": "cancel", "reason": "first", "people": 1}
    ),
    "import-submissions": Route(post=EDITOR, data=TABLE),
    "imported-columns": Route(post=EDITOR),
    "fetch-submissions": Route(post=EDITOR, data={}),
    "connect": Route(post=OWNER, data={"disconnect": ""}),
    "pay-confirm": each("what", ["approve", "bonuses"], get=OWNER, post=OWNER),
    # Team
    "team": Route(VIEWER, OWNER, data={"role": 3}),
    "change-team": Route(post=OWNER, data={"member": "{member}", "role": 3}),
    "destroy": each(
        "what", ["ids", "study"], post=OWNER, data={"confirm": "demo"}, prepare=pay_everybody
    ),
    # API
    "api": Route(*[ANYONE] * 4),
    "api-docs": Route(ANYONE),
    "api-schema": Route(ANYONE),
    "api-studies": Route(ACCOUNT, ACCOUNT, data={"slug": "new", "example": "job-matching"}),
    "api-study": Route(VIEWER, delete=OWNER, query="confirm=demo", data={}),
    "api-log": Route(VIEWER),
    "api-platform-ids": Route(delete=OWNER, query="confirm=demo", data={}, prepare=pay_everybody),
    "api-versions": Route(VIEWER, EDITOR, data={"base": "{digest}", "yaml": study_text()}),
    "api-version": Route(VIEWER),
    "api-version-files": Route(VIEWER),
    "api-rehearse": Route(post=EDITOR, data={}),
    "api-open": Route(post=EDITOR, data={}),
    "api-pause": Route(post=EDITOR, data={}, prepare=lifecycle.open_study),
    "api-close": Route(post=EDITOR, data={}),
    "api-closing": Route(put=EDITOR, data={"closes_at": "2999-01-01T00:00"}),
    "api-participants": [Route(VIEWER), Route(EDITOR, query="with_ids=true")],
    "api-participant": [
        *each("number", [1, "{withdrawn}"], get=VIEWER, delete=OWNER, data={}),
        Route(EDITOR, delete=OWNER, query="with_ids=true"),
    ],
    "api-overrule": Route(post=EDITOR, data={"decision": "exclude", "reason": "A bot"}),
    "api-analyses": Route(VIEWER, EDITOR, data={"seed": 1}),
    "api-ranking": Route(VIEWER, EDITOR, delete=EDITOR),
    "api-export": [Route(VIEWER, query="everyone=true"), Route(EDITOR, query="with_ids=true")],
    "api-plans": Route(VIEWER, EDITOR, data={}),
    "api-payments": Route(EDITOR),
    "api-payees": Route(EDITOR),
    "api-strangers": Route(EDITOR),
    "api-pay-list": each("listing", ["approve", "bonuses", "reconciliation"], get=EDITOR),
    "api-platform-table": Route(post=EDITOR),
    "api-jobs": Route(ACCOUNT),
    "api-job": JOBS,
    "api-job-file": JOBS,
    "api-job-files": JOBS,
}
FOR_PARTICIPANTS = {"enter", "image", "participate", "withdraw"}
"""These know no accounts, and `tests/fieldwork` covers them."""


def routes_in(patterns, parameters=(), prefix=""):
    """Each route's name, and those of its path's parameters."""
    for entry in patterns:
        own = (*parameters, *entry.pattern.regex.groupindex)
        if isinstance(entry, URLResolver):
            inner = f"{prefix}{entry.namespace}:" if entry.namespace else prefix
            yield from routes_in(entry.url_patterns, own, inner)
        else:
            yield f"{prefix}{entry.name}", own


FOUND = list(routes_in(get_resolver().url_patterns))


def signed_in(user):
    client = Client()
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def fill_study(users, prolific):
    """A closed and analysed study, with a rehearsal, a connection and something of each kind to leak."""
    question = {"type": "text", "id": "why", "text": "Why?"}
    platform = {"name": "prolific", "reward": "2.50"}
    files = checked(questionnaire(question), LOANS, title=TITLE, platform=platform)
    study = create_study("demo", files, users["owner"])
    for role in (Role.VIEWER, Role.EDITOR):
        team.set_role(study, users[role.label.lower()], role, users["owner"])
    lifecycle.open_study(study)
    for number, answer in enumerate(["SecretAnswer", "Fine", "WithdrawnAnswer", "TestAnswer"], 1):
        arrive(f"SecretPid{number}").advance(why=answer)
        prolific.submit(f"SecretPid{number}")
    study.participants.filter(number=3).update(outcome=Outcome.WITHDRAWN)
    study.participants.filter(number=4).update(is_test=True)
    owner = signed_in(users["owner"])
    owner.post("/studies/demo/pay/prolific/connect/", {"token": TOKEN, "studies": STUDY})
    work()
    owner.post("/studies/demo/people/1/bonus/", BONUS | {"reason": "first"})
    choices = unzip(owner.get("/api/studies/demo/export/"))["choices.csv"]
    fields = {"kind": "choices_analysis", "seed": 0, "choices": upload("SecretFile.csv", choices)}
    owner.post("/analyses/", fields)
    scheduling.request_rehearsal(study, 4)
    scheduling.close_study(study)
    work()
    assert set(Job.objects.values_list("state", flat=True)) == {"done"}
    return study


def build_world(prolific):
    users = {
        name: User.objects.create(username=name, is_superuser=name in ADMIN, is_staff=True)
        for name in sorted(ACCOUNT)
    }
    other = create_study("other", checked(), users["outsider"])
    study = fill_study(users, prolific)
    keys = {name: Token.issue(user, f"Token of {name}") for name, user in users.items()}
    # So that a request has no use to note.
    Token.objects.update(last_used_at=timezone.now() + timedelta(days=1))
    values = {
        "slug": "demo",
        "number": 1,
        "withdrawn": 3,
        "position": 1,
        "key": "prolific",
        "part": "settings",
        "step": "survey",
        "role": "stimuli",
        "name": "report.html",
        "digest": study.version.digest,
        "member": study.members.get(role=Role.VIEWER).pk,
        "token_id": Token.objects.get(user=users["owner"]).pk,
        "invitation": team.invite(other, Role.VIEWER, users["outsider"]),
        "analysis": scheduling.latest_analysis(study).pk,
        "rehearsal_analysis": scheduling.latest_analysis(study.rehearsal).pk,
        "file_analysis": Job.objects.get(study=None, parent=None).pk,
    }
    nobodys = [
        *study.participants.values_list("token", flat=True),
        *Token.objects.values_list("digest", flat=True),
        *keys.values(),
        *(TOKEN, study.connections.get().sealed_token, "WithdrawnAnswer", "TestAnswer"),
    ]
    readers = dict.fromkeys(nobodys, frozenset()) | {
        TITLE: VIEWER,
        study.version.digest[:12]: VIEWER,
        "SecretAnswer": VIEWER,
        "SecretPid": EDITOR,
        "SecretFile": OWNER,
        "Token of owner": {"owner"},
    }
    cookies = {name: signed_in(user).cookies["sessionid"].value for name, user in users.items()}
    return SimpleNamespace(values=values, readers=readers, keys=keys, cookies=cookies)


@pytest.fixture(scope="module")
def world(django_db_setup, django_db_blocker):
    with (
        FakeProlific() as prolific,
        override_settings(PROLIFIC_ORIGIN=prolific.url),
        django_db_blocker.unblock(),
        transaction.atomic(),
    ):
        yield build_world(prolific)
        transaction.set_rollback(True)
        prolific.shutdown()


def readable(content):
    """With every archive opened, workbooks among them."""
    if not content.startswith(b"PK"):
        return content.decode(errors="replace")
    archive = zipfile.ZipFile(io.BytesIO(content))
    return " ".join(name + readable(archive.read(name)) for name in archive.namelist())


def send(world, actor, method, url, data=None, *, by_token=False):
    """The request is rolled back. Whatever it answers, it must leak nothing."""
    client, writes = Client(), []
    if by_token:
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {world.keys.get(actor, 'made-up')}"
    elif actor in world.cookies:
        client.cookies["sessionid"] = world.cookies[actor]
    body = {
        name: upload(*value) if isinstance(value, tuple) else filled(world, value)
        for name, value in (data or {}).items()
    }
    if method != "GET" and url.startswith("/api/"):
        options = {"data": body, "content_type": "application/json"}
    else:
        options = {"data": body} if method == "POST" else {}

    def watch(execute, sql, *rest):
        writes.extend(re.findall(r"^(?:INSERT|UPDATE|DELETE)\b.{0,60}", sql))
        return execute(sql, *rest)

    cache.clear()
    with transaction.atomic(), connection.execute_wrapper(watch):
        response = getattr(client, method.lower())(url, **options)
        notices = " ".join(map(str, getattr(response.wsgi_request, "_messages", ())))
        text = f"{response.headers} {notices} {readable(response.getvalue())}"
        transaction.set_rollback(True)
    where = f"{method} {url} as {actor}" + " by token" * by_token
    shown = {secret for secret in world.readers if secret in text and secret not in url}
    assert [secret for secret in shown if actor not in world.readers[secret]] == [], where
    assert "unsafe" not in response["Content-Security-Policy"], where
    to_sign_in = re.match(r"/(admin/)?login/\?next=", response.get("Location", ""))
    status = 401 if to_sign_in else response.status_code
    return SimpleNamespace(status=status, writes=writes, shown=shown, where=where)


def filled(world, value):
    return world.values[value[1:-1]] if re.fullmatch(r"\{\w+\}", str(value)) else value


def walk(world, name, route, slug):
    given = (
        world.values
        | {"slug": slug}
        | {key: filled(world, value) for key, value in route.arguments.items()}
    )
    url = reverse(name, kwargs={key: given[key] for key in dict(FOUND)[name]}) + f"?{route.query}"
    real = slug == "demo"
    for actor, by_token in product(sorted(ANYONE), {False, name.startswith("api")}):
        refusal = {"stranger": 401, "outsider": 404}.get(actor, route.refusal)
        harmless = [(405, []), *[(refusal, [])] * (actor not in VIEWER)]
        for method in METHODS:
            allowed = getattr(route, method.lower(), None)
            answer = send(world, actor, method, url, route.data, by_token=by_token)
            if method == "GET" and allowed:
                harmless.append((answer.status, answer.writes))
            if allowed is None:
                assert (answer.status, answer.writes) in harmless, answer.where
            elif actor not in allowed:
                # A rehearsal turns away whatever only its study can do.
                assert answer.status in (
                    (refusal,) if real or actor not in VIEWER else (refusal, 400)
                ), answer.where
                assert answer.writes == [], answer.where
            elif real:
                assert answer.status not in (401, 403, 404, 405), answer.where
                # Otherwise it would prove nothing that a refused request writes nothing.
                assert answer.writes or method == "GET" or route.data is None, answer.where
            else:
                assert answer.status not in (401, 403, 405), answer.where


def test_every_route_has_its_own_name_and_an_expectation():
    names = [name for name, _ in FOUND if not name.startswith("admin:")]
    assert set(names) == {*ROUTES, *FOR_PARTICIPANTS}
    assert len(names) == len(set(names))


@pytest.mark.parametrize("name", ROUTES)
def test_a_route_admits_exactly_those_it_should(world, name):
    slugs = ["demo", *["demo-rehearsal"] * ("slug" in dict(FOUND)[name])]
    routes = ROUTES[name] if isinstance(ROUTES[name], list) else [ROUTES[name]]
    for route, slug in product(routes, slugs):
        route.prepare(Study.objects.get(slug="demo"))
        walk(world, name, route, slug)


def test_the_admin_is_for_administrators(world):
    values = {"app_label": "auth"}
    for name, parameters in FOUND:
        if name.startswith("admin:") and name not in ("admin:login", "admin:logout", "admin:None"):
            url = reverse(name, kwargs={key: values.get(key, 1) for key in parameters})
            for actor, method in product(sorted(ANYONE - ADMIN), ["GET", "POST"]):
                answer = send(world, actor, method, url)
                assert (answer.status, answer.writes) == (401, []), answer.where


def test_the_secrets_are_there_for_those_who_may_read_them(world):
    urls = [
        "/account/",
        "/analyses/",
        "/api/studies/demo/",
        "/api/studies/demo/export/?with_ids=true&format=xlsx",
    ]
    shown = set().union(*(send(world, "owner", "GET", url).shown for url in urls))
    assert shown == {secret for secret, readers in world.readers.items() if readers}


@pytest.mark.parametrize(
    ("url", "data"),
    [
        ("/add/", {"origin": "study:demo", "slug": "mine"}),
        ("/api/studies/", {"copy_of": "demo", "slug": "mine"}),
        ("/api/studies/", {"yaml": study_text(bar_studies=["demo"]), "slug": "mine"}),
        ("/api/studies/other/versions/", {"base": "{digest}", "yaml": study_text()}),
        ("/studies/other/team/change/", {"member": "{member}", "remove": ""}),
        ("/stimuli/", {"corpus": ("a.csv", CORPUS), "seed": 0, "study": "demo"}),
    ],
)
def test_an_outsider_cannot_reach_a_study_through_a_route_of_their_own(world, url, data):
    answer = send(world, "outsider", "POST", url, data)
    assert answer.status in (200, 400, 404)
    assert not answer.shown
