"""Who may use Django's admin, and whose attempts the sign-in throttle counts together."""

from ipaddress import ip_address

from django.conf import settings
from django.contrib import admin
from django.contrib.admin.apps import AdminConfig
from django.http import HttpRequest


class AccountsSite(admin.AdminSite):
    site_header = site_title = "Weigh-in accounts"

    def has_permission(self, request: HttpRequest) -> bool:
        """Staff who could edit accounts could make themselves the owners of every study."""
        return request.user.is_active and request.user.is_superuser


class AccountsConfig(AdminConfig):
    default_site = "weighin.site.signing_in.AccountsSite"


def client_address(request: HttpRequest) -> str | None:
    """Each proxy appends the address it saw. Whatever comes before those, the client made up."""
    forwarded = request.headers.get("X-Forwarded-For", "").split(",")
    peer: str | None = request.META.get("REMOTE_ADDR")
    try:
        address = [*forwarded, peer or ""][-1 - settings.PROXIES]
        return str(ip_address(address.strip().partition("%")[0]))
    except (IndexError, ValueError):
        return peer
