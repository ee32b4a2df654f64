"""The Compose file's processes behind the real proxy, on loopback with a certificate of its own."""

import json
import os
import re
import shutil
import ssl
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPSConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import urlencode, urlsplit

import pytest
import yaml

from tests.live.test_faults import query
from tests.support.site import ROOT, Site, assert_accessible, free_port, wait_for
from tests.support.studies import COLOUR, INFORMATION, questionnaire, study_text
from tests.support.visitor import Page, Visitor
from weighin.site.supervisor import is_serving

SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PID = "SecretPid"


class Deployment(Site):
    def __init__(self, folder, *, public):
        super().__init__(folder)
        self.local, self.http, self.https = free_port(), free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.https}" if public else f"http://127.0.0.1:{self.local}"
        self.environment |= {
            "WEIGHIN_DOMAIN": f"127.0.0.1:{self.https}" if public else "",
            "WEIGHIN_PROXIES": "1",
        }
        self.proxy = None

    def start_web(self):
        words = [word.replace("0.0.0.0", "127.0.0.1") for word in SERVICES["web"]["command"][1:]]
        self.start(*words, "--port", str(self.port), "--web-processes", "1")

    def stop_web(self):
        self.kill()
        wait_for(lambda: not is_serving("127.0.0.1", self.port))

    def start_proxy(self, wait="60s"):
        if not shutil.which("caddy"):
            (pytest.fail if os.environ.get("WEIGHIN_REQUIRE_PROXY") else pytest.skip)(
                "Caddy is not on the PATH"
            )
        self.stop_proxy()
        # With `debug` it logs all that it can, and even that must be free of tokens.
        options = ["debug", "local_certs", "default_bind 127.0.0.1"]
        options += [f"http_port {self.http}", f"https_port {self.https}"]
        environment = self.environment | {
            "WEIGHIN_PROXY_OPTIONS": "\n".join(options),
            "WEIGHIN_LOCAL_PORT": str(self.local),
            "WEIGHIN_UPSTREAM": f"127.0.0.1:{self.port}",
            "WEIGHIN_PROXY_WAIT": wait,
            **dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(self.folder)),
        }
        file = ["--config", ROOT / "Caddyfile"]
        assert_stays_local(subprocess.check_output(["caddy", "adapt", *file], env=environment))
        with (self.folder / "log").open("a") as log:
            self.proxy = subprocess.Popen(["caddy", "run", *file], env=environment, stderr=log)
        wait_for(lambda: is_serving("127.0.0.1", self.local), 30)
        if self.environment["WEIGHIN_DOMAIN"]:
            wait_for(lambda: "certificate obtained" in self.log(), 30)

    def stop_proxy(self):
        if self.proxy:
            self.proxy.kill()
            self.proxy.wait()

    def __exit__(self, *details):
        self.stop_proxy()
        super().__exit__(*details)

    def fetch(self, address, data=None, headers=None):
        url = address if "://" in address else self.url + address
        parts = urlsplit(url)
        connection = HTTPConnection(parts.netloc, timeout=90)
        if parts.scheme == "https":
            root = self.folder / "caddy/pki/authorities/local/root.crt"
            trust = ssl.create_default_context(cafile=root)
            connection = HTTPSConnection(parts.netloc, timeout=90, context=trust)
        connection.request(
            "GET" if data is None else "POST",
            url.partition(parts.netloc)[2],
            data and urlencode(data, doseq=True).encode(),
            {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})},
        )
        with connection.getresponse() as response:
            page = Page(response.read().decode(), url, response.status, response.headers)
        connection.close()
        return self.fetch(page.headers["Location"]) if page.status == 303 else page


class ProxiedVisitor(Visitor):
    def __init__(self, site, pid):
        self.request = site.fetch
        super().__init__(f"/s/demo/?PROLIFIC_PID={pid}")


def assert_stays_local(adapted):
    config = json.loads(adapted)
    apps = config["apps"]
    assert config["admin"]["disabled"]
    assert apps["pki"]["certificate_authorities"]["local"]["install_trust"] is False
    assert b"acme" not in adapted
    for server in apps["http"]["servers"].values():
        assert all(address.startswith("127.0.0.1:") for address in server["listen"])


@contextmanager
def other_site():
    """Notes the Referer of each address that it is asked for."""
    referers = {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            referers[self.path] = self.headers["Referer"]
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", referers
        server.shutdown()


@pytest.fixture(scope="module")
def public(tmp_path_factory):
    folder = tmp_path_factory.mktemp("public")
    with Deployment(folder, public=True) as site, other_site() as (elsewhere, site.referers):
        site.start_proxy()
        about = INFORMATION | {"text": f"Read [the leaflet]({elsewhere}/leaflet)."}
        endings = {"complete": {"code": "DONE", "url": f"{elsewhere}/done"}}
        site.load(study_text(about, questionnaire(COLOUR), endings=endings))
        site.start_web()
        assert site.fetch("/health/").text == "ok"
        yield site


def assert_nothing_private_is_logged(site):
    tokens = [token for (token,) in query(site, "SELECT token FROM fieldwork_participant")]
    assert tokens
    assert [word for word in (*tokens, PID, "SecretKey") if word in site.log()] == []


def test_one_domain_setting_gives_strict_https(public):
    assert "no issues (0 silenced)" in public.run("check", "--deploy", "--fail-level", "WARNING")
    login = public.fetch("/login/")
    assert "max-age=15552000" in login.headers["Strict-Transport-Security"]
    assert "Secure" in login.headers["Set-Cookie"]
    for port in (public.http, public.local):
        moved = public.fetch(f"http://127.0.0.1:{port}/s/demo/")
        assert moved.status in (301, 308)
        assert re.fullmatch(r"https://127.0.0.1(:\d+)?/s/demo/", moved.headers["Location"])
    assert "URLconf" not in public.fetch("/nowhere/").text


def test_the_health_checks_and_the_worker(public):
    web = SERVICES["web"]["healthcheck"]["test"][-1].replace("8000", str(public.port))
    subprocess.run([public.program[0], "-c", web], check=True)
    proxy = SERVICES["proxy"]["healthcheck"]["test"][-1].replace("8000", str(public.local))
    assert public.fetch(proxy).status == 200
    public.python(
        "from weighin.jobs.queue import *; enqueue('choices_analysis', {}, inputs={});"
        "Job.objects.update(created_at=timezone.now() - timedelta(hours=1))"
    )
    check = SERVICES["worker"]["healthcheck"]["test"][2:]
    assert "no worker takes them" in public.run(*check, fails=True)
    public.start(*SERVICES["worker"]["command"][1:], "--workers", "1")
    wait_for(lambda: query(public, "SELECT state FROM jobs_job") == [("failed",)])
    assert "KeyError (its message is withheld)" in public.log()
    assert "no job is stuck" in public.run(*check)


def test_a_browser_signs_in_and_tells_other_sites_nothing(public, browser):
    context = browser.new_context(ignore_https_errors=True)
    page = context.new_page()
    public.sign_in(page)
    page.wait_for_url(f"{public.url}/")
    assert {cookie["name"]: cookie["secure"] for cookie in context.cookies()} == {
        "csrftoken": True,
        "sessionid": True,
    }
    # The preview's own policy has to outrank the header that forbids frames.
    page.goto(f"{public.url}/studies/demo/design/preview/")
    page.frame_locator("iframe").get_by_role("heading", name="Consent").wait_for()
    visitor = ProxiedVisitor(public, f"{PID}1")
    page.goto(visitor.advance(1).url)
    page.get_by_role("link", name="the leaflet").click()
    wait_for(lambda: page.wait_for_timeout(50) or "/leaflet" in public.referers, 30)
    page.goto(visitor.advance().url)
    page.wait_for_url("**/done")
    assert (public.referers["/leaflet"], public.referers["/done"]) == (None, None)


def test_failures_are_logged_without_tokens_or_ids(public):
    visitor = ProxiedVisitor(public, f"{PID}2")
    visitor.advance(1)
    query(public, f"UPDATE fieldwork_participant SET source = '{PID}', outcome = 'complete'")
    assert visitor.open(visitor.page.url).status == 500
    assert "Internal Server Error: /p/…/" in public.log()
    query(public, "UPDATE fieldwork_participant SET source = 'prolific'")

    query(public, "ALTER TABLE studies_study RENAME TO away")
    try:
        entry = f"/s/demo/?PROLIFIC_PID={PID}3&preview=SecretKey"
        statuses = [public.fetch(path).status for path in (entry, "/join/SecretKey/", "/health/")]
    finally:
        query(public, "ALTER TABLE away RENAME TO studies_study")
    assert statuses == [503, 500, 503]
    assert "Internal Server Error: /join/…/" in public.log()
    assert_nothing_private_is_logged(public)


def test_an_answer_outlasts_a_restart_and_an_outage(public, browser):
    visitor = ProxiedVisitor(public, f"{PID}4")
    visitor.advance(1)
    public.stop_web()
    with ThreadPoolExecutor() as pool:
        refusals = public.log().count("connection refused")
        held = pool.submit(visitor.submit)
        wait_for(lambda: public.log().count("connection refused") > refusals)
        public.start_web()
        assert "Colour?" in held.result().text

    public.start_proxy(wait="300ms")
    page = browser.new_context(ignore_https_errors=True, bypass_csp=True).new_page()
    page.goto(visitor.page.url)
    page.get_by_label("Blue").check()
    public.stop_web()
    page.locator("form button").click()
    page.get_by_role("heading", name="Please try again").wait_for()
    assert_accessible(page)
    assert public.fetch(f"/s/demo/?PROLIFIC_PID={PID}5").status == 503
    public.start_web()
    wait_for(lambda: public.fetch("/health/").status == 200)
    page.reload()
    assert "DONE" in page.content()
    assert public.exported("demo", "participants")[-1]["colour"] == "Blue"
    assert_nothing_private_is_logged(public)


def test_with_no_setting_it_serves_plain_http(tmp_path):
    with Deployment(tmp_path, public=False) as site:
        site.start_proxy()
        site.start_web()
        login = site.fetch("/login/")
        assert "Strict-Transport-Security" not in login.headers
        cookie = login.headers["Set-Cookie"]
        assert "Secure" not in cookie
        wait_for(lambda: "Password: " in site.log())
        account = {"username": "admin", "password": (tmp_path / "data/first-password").read_text()}
        headers = {"Cookie": cookie.partition(";")[0], "Origin": site.url}
        assert site.fetch("/login/", login.hidden | account, headers).status == 302
        assert not is_serving("127.0.0.1", site.https)


def test_only_the_proxy_is_published_and_every_service_is_checked():
    assert [name for name, service in SERVICES.items() if "ports" in service] == ["proxy"]
    stages = (ROOT / "Dockerfile").read_text().split("FROM ")[1:]
    users = {stage.split()[2]: re.search(r"^USER (\w+)", stage, re.M)[1] for stage in stages}
    for service in SERVICES.values():
        assert service["healthcheck"]["test"]
        assert (service.get("user") or users[service["build"]["target"]]) != "root"
