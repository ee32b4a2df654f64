"""Verifies the token that Prolific adds to a secure study link."""

import logging
from collections.abc import Mapping
from functools import cache
from typing import Literal
from urllib.parse import urlsplit

import jwt

PARAMETER = "prolific_token"
ISSUER = "https://www.prolific.com"
KEYS_PATH = "/.well-known/study/jwks.json"
CLOCK_SKEW_SECONDS = 30
Verdict = Literal["valid", "invalid", "unchecked"]
logger = logging.getLogger(__name__)


@cache
def _keys(origin: str) -> jwt.PyJWKClient:
    return jwt.PyJWKClient(origin + KEYS_PATH, lifespan=3600, timeout=4, cooldown_duration=5)


def verify(
    token: str, *, origin: str, link: str, submission_id: str, expected: Mapping[str, str]
) -> Verdict:
    """`expected` are entries of the `prolific` claim. Unchecked: the keys could not be had."""
    try:
        key_id = jwt.get_unverified_header(token)["kid"]
    except (jwt.InvalidTokenError, KeyError):
        return "invalid"
    try:
        _keys(origin).get_signing_keys()
        try:
            key = _keys(origin).get_signing_key(key_id)
        except jwt.PyJWKClientConnectionError:
            raise
        except jwt.PyJWKClientError:
            return "invalid"
    except (jwt.PyJWTError, OSError, ValueError) as error:
        logger.warning("Prolific's keys could not be fetched: %s", error)
        return "unchecked"
    try:
        claims = jwt.decode(
            token,
            key,
            ["RS256"],
            issuer=ISSUER,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "aud", "sub", "prolific"], "verify_aud": False},
        )
    except jwt.InvalidTokenError:
        return "invalid"
    # The audience carries a query string, and a proxy may hide the scheme from us.
    theirs, ours = urlsplit(str(claims["aud"])), urlsplit(link)
    for_us = (theirs.netloc, theirs.path.rstrip("/")) == (ours.netloc, ours.path.rstrip("/"))
    matches = claims["sub"] == submission_id and expected.items() <= claims["prolific"].items()
    return "valid" if for_us and matches else "invalid"
