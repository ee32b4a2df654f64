"""Signs a request in by its token."""

from datetime import timedelta

from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from weighin.api.models import Token

# Noting every use would make each read wait for the database's write lock.
USE_NOTED_EVERY = timedelta(minutes=1)


def token_of(request: HttpRequest) -> Token | None:
    scheme, _, key = request.headers.get("Authorization", "").partition(" ")
    return Token.find(key.strip()) if scheme.lower() in ("bearer", "token") else None


class TokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        # Basic credentials are for a proxy in front of the site, and the session decides.
        if request.headers.get("Authorization", "basic").lower().startswith("basic"):
            return None
        token, now = token_of(request), timezone.now()
        if token is None:
            raise AuthenticationFailed(
                "This token is unknown or revoked. Make one on the Account page, "
                "and send it as “Authorization: Bearer TOKEN”."
            )
        if not token.last_used_at or now - token.last_used_at > USE_NOTED_EVERY:
            Token.objects.filter(pk=token.pk).update(last_used_at=now)
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"
