"""The links that researchers hand out."""

from django.conf import settings
from django.core.signing import Signer
from django.urls import reverse

from weighin.studies.models import Study


def entry_link(study: Study, origin: str) -> str:
    """`origin` is used unless the server has a public address."""
    return (settings.PUBLIC_URL or origin.rstrip("/")) + reverse("enter", args=[study.slug])


def platform_link(study: Study, origin: str) -> str:
    """With the placeholders that the crowd platform fills in."""
    recruitment = study.definition.platform
    platform = recruitment.platform
    renamed = {
        platform.id_parameter: recruitment.id_name,
        platform.submission_parameter: recruitment.submission_name,
    }
    query = "&".join(
        f"{renamed.get(name, name)}={text}" for name, text in platform.placeholders.items()
    )
    return entry_link(study, origin) + (f"?{query}" if query else "")


def preview_key(study: Study) -> str:
    return Signer(salt="preview").signature(str(study.pk))
