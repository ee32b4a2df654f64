"""ALTCHA: the browser solves a small puzzle, with no outside service. It makes floods costly."""

import time
from typing import Any, NamedTuple

import altcha

FIELD = "altcha"
COST = 5000
LIFETIME_SECONDS = 86_400


class Proof(NamedTuple):
    score: float | None
    """1 if solved, 0 if forged, None if absent or expired."""
    nonce: str = ""
    """A solution verifies any number of times, so the caller has to remember these."""


def challenge(secret: str, ticket: str) -> dict[str, Any]:
    return altcha.create_challenge(
        "PBKDF2/SHA-256",
        COST,
        hmac_secret=secret,
        expires_at=int(time.time()) + LIFETIME_SECONDS,
        data={"ticket": ticket},
    ).to_dict()


def verify(payload: str, secret: str, ticket: str) -> Proof:
    if not payload:
        return Proof(None)
    result = altcha.verify_solution(payload, secret)
    if not result.verified:
        return Proof(None if result.expired else 0.0)
    parameters = altcha.Payload.from_base64(payload).challenge.parameters
    return Proof(float(parameters.data == {"ticket": ticket}), parameters.nonce)
