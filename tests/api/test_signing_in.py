import re

import pytest
from django.contrib.auth.models import Permission
from django.test import Client
from rest_framework.throttling import UserRateThrottle

from weighin.api.models import Token

BACKEND = "django.contrib.auth.backends.ModelBackend"


def status_with(key):
    return Client().get("/api/studies/", headers={"Authorization": f"Bearer {key}"}).status_code


def test_a_token_is_shown_once_stored_hashed_and_revoked(client, owner):
    client.force_login(owner, BACKEND)
    made = client.post("/account/tokens/", {"name": "Laptop"})
    key = re.search(r'value="(weighin_[\w-]+)"', made.text)[1]
    assert "no-store" in made["Cache-Control"]
    assert key not in client.get("/account/").text + str(Token.objects.values().get())
    assert "already" in client.post("/account/tokens/", {"name": "Laptop"}).text
    assert Token.objects.get().last_used_at is None
    assert (status_with(key), status_with(Token.objects.get().digest)) == (200, 401)
    assert Token.objects.get().last_used_at
    client.post(f"/account/tokens/{Token.objects.get().pk}/revoke/")
    assert status_with(key) == 401


def test_a_deactivated_account_loses_its_tokens(owner):
    key = Token.issue(owner, "Laptop")
    owner.is_active = False
    owner.save()
    assert status_with(key) == 401


def test_a_token_does_not_open_the_dashboard(api):
    assert api.post("/account/tokens/", {"name": "Another"}, format="multipart").status_code == 403
    assert api.get("/account/").status_code == 302


def test_a_session_reads_but_needs_its_csrf_token_to_write(owner, study):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(owner, BACKEND)
    assert browser.get("/api/studies/demo/").status_code == 200
    assert "CSRF" in browser.post("/api/studies/demo/close/").json()["detail"]


def test_the_password_is_changed_without_signing_out(client, owner):
    client.force_login(owner, BACKEND)
    new = dict.fromkeys(["new_password1", "new_password2"], "battery staple")
    assert "incorrectly" in client.post("/account/", new | {"old_password": "no"}).text
    changed = client.post("/account/", new | {"old_password": "right horse"}, follow=True)
    assert "Your password is changed" in changed.text
    owner.refresh_from_db()
    assert owner.check_password("battery staple")


def test_the_rate_limit_is_enforced(api, settings, monkeypatch):
    monkeypatch.setattr(UserRateThrottle, "timer", lambda _: 1e9)
    for _ in range(settings.API_REQUESTS_A_MINUTE):
        assert api.options("/api/jobs/").status_code != 429
    refused = api.get("/api/jobs/")
    assert (refused.status_code, refused["Retry-After"]) == (429, "60")


def sign_in(url, password, forwarded):
    fields = {"username": "ada", "password": password}
    return Client().post(url, fields, headers={"X-Forwarded-For": forwarded}).status_code


@pytest.mark.parametrize("url", ["/login/", "/admin/login/"])
@pytest.mark.parametrize(("proxies", "from_elsewhere"), [(0, 429), (1, 302)])
def test_guessing_is_throttled_whatever_the_client_claims(
    owner, settings, url, proxies, from_elsewhere
):
    settings.PROXIES = proxies
    statuses = [sign_in(url, "wrong", f"192.0.2.{n}, 203.0.113.7") for n in range(10)]
    assert statuses == [200] * 9 + [429]
    assert sign_in("/login/", "right horse", "203.0.113.7") == 429
    assert sign_in("/login/", "right horse", "203.0.113.8") == from_elsewhere


def test_staff_with_every_permission_stay_out_of_the_admin(client, owner, researcher):
    assert "/admin/auth/user/" in researcher.get("/account/").text
    assert researcher.get("/admin/auth/user/").status_code == 200
    owner.is_staff = True
    owner.save()
    owner.user_permissions.set(Permission.objects.all())
    client.force_login(owner, BACKEND)
    assert "/admin/" not in client.get("/account/").text
    assert client.get("/admin/auth/user/").status_code == 302
