"""Scores from Google's reCAPTCHA v3."""

import json
import logging
from http.client import HTTPException
from urllib.parse import urlencode
from urllib.request import urlopen

ACTION = "consent"
FIELD = "g-recaptcha-response"
SOURCES = ("https://www.google.com/recaptcha/", "https://www.gstatic.com/recaptcha/")
VERIFY_URL = "https://www.google.com/recaptcha/api/siteverify"
TIMEOUT_SECONDS = 4
logger = logging.getLogger(__name__)


def score(token: str, *, secret: str, hostname: str, url: str = VERIFY_URL) -> float | None:
    """From 0 (a bot) to 1. None means not checked: our trouble must not count against a person."""
    if not token or not secret:
        return None
    try:
        body = urlencode({"secret": secret, "response": token}).encode()
        with urlopen(url, body, TIMEOUT_SECONDS) as response:
            reply = json.load(response)
    except (OSError, ValueError, HTTPException) as error:
        logger.warning("reCAPTCHA could not be reached: %s", error)
        return None
    errors = reply.get("error-codes") or []
    if errors == ["invalid-input-response"]:
        return 0.0
    # Over its free quota the service reports success with a made-up score, and an error code.
    if errors or not reply.get("success") or "score" not in reply:
        logger.warning("reCAPTCHA gave no score: %s", errors)
        return None
    meant_for_us = reply.get("action") == ACTION and reply.get("hostname") == hostname
    return float(reply["score"]) if meant_for_us else 0.0
