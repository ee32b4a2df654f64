"""The links that researchers hand out, and the codes that participants take back."""

from base64 import b32encode
from hashlib import sha256

from django.conf import settings
from django.core.signing import Signer
from django.urls import reverse

from weighin.studies.models import Study
from weighin.studies.recruitment import Recruitment

SOURCE_PARAMETER = "via"


def site_address(origin: str) -> str:
    """`origin` is used unless the server has a public address."""
    return settings.PUBLIC_URL or origin.rstrip("/")


def entry_link(study: Study, origin: str) -> str:
    return site_address(origin) + reverse("enter", args=[study.slug])


def platform_link(study: Study, source: Recruitment, origin: str) -> str:
    """With the placeholders that the crowd platform fills in."""
    platform = source.platform
    renamed = {
        platform.id_parameter: source.id_name,
        platform.submission_parameter: source.submission_name,
    }
    pairs = [(renamed.get(name, name), text) for name, text in platform.placeholders.items()]
    if list(study.definition.sources) != ["none"]:
        pairs.append((SOURCE_PARAMETER, source.key))
    query = "&".join(map("=".join, pairs))
    return entry_link(study, origin) + (f"?{query}" if query else "")


def preview_key(study: Study) -> str:
    return Signer(salt="preview").signature(str(study.pk))


def personal_code(token: str) -> str:
    return b32encode(sha256(f"code {token}".encode()).digest()).decode()[:10]
