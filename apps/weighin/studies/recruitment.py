"""The part of a study file that says where people come from, and how they get back."""

import re
from decimal import Decimal
from typing import Annotated, Literal, Self
from urllib.parse import quote, urlsplit

from django.utils.encoding import iri_to_uri
from pydantic import Field, ValidationInfo, field_validator, model_validator

from weighin.errors import suggest
from weighin.platforms.catalogue import PLATFORMS, TITLES, Platform
from weighin.steps.base import Ending
from weighin.steps.rules import Rule
from weighin.steps.spec import Line, Markdown, Name, Spec

Money = Annotated[Decimal, Field(gt=0, le=10_000, decimal_places=2)]


class Exit(Spec):
    """The way back to a platform, for one outcome."""

    code: Line | None = None
    """A completion code to show."""
    url: Line | None = None
    """Where to send them. `{code}`, `{id}` and `{submission}` are filled in and encoded."""

    @field_validator("url")
    @classmethod
    def _web_address(cls, url: str | None, info: ValidationInfo) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.netloc or "{" in parts.netloc:
            raise ValueError("Give a whole address that starts with https://.")
        for name in re.findall(r"\{([^{}]*)\}", url):
            if name not in ("code", "id", "submission"):
                raise ValueError(
                    f"“{{{name}}}” is unknown. Use {{code}}, {{id}} or {{submission}}."
                )
            if name == "code" and info.data.get("code", "") is None:
                raise ValueError("This address uses {code}. Add a “code” beside it.")
        return url

    def address(self, external_id: str, submission_id: str) -> str | None:
        values = {"code": self.code or "", "id": external_id, "submission": submission_id}
        if self.url is None:
            return None
        return iri_to_uri(
            re.sub(r"\{(\w+)\}", lambda name: quote(values[name[1]], safe=""), self.url)
        )


class EndPage(Exit):
    """What someone sees on leaving in one way. `code` and `url` serve a lone `platform`."""

    text: Markdown = ""
    """Replaces the standard wording."""


class Recruitment(Spec):
    """One place that participants come from."""

    name: str = "none"
    """`prolific`, `connect`, `sona`, `surveycircle`, `mturk`, `panel` or `none`."""
    id: Name | None = None
    """Tells two entries of one platform apart, in links and exports. Default: the name."""
    exits: dict[Ending, Exit] = {}
    """By outcome. On Prolific and SurveyCircle a code is enough, as the address follows from it."""
    reward: Money | None = None
    """What one completion pays."""
    currency: Annotated[str, Field(min_length=3, max_length=3)] = "GBP"
    minimum_hourly: Money | None = None
    """The least fair pay for an hour. Prolific's is GBP 6 or USD 8 unless set."""
    id_parameter: Line | None = None
    """The entry link's parameter with the person's id, if not the platform's usual one."""
    submission_parameter: Line | None = None
    """Likewise for the submission's id, which must match for someone to resume."""
    require_id: bool = False
    """Make people who arrive without an id type it in. Always so for `mturk`."""
    testers: list[Line] = []
    """Ids whose runs are tests: each starts afresh, and none is counted or exported."""
    signed_link: bool = False
    """Admit only links that Prolific has signed. Its “secure external URL” has to be on."""
    workspace: Line | None = None
    """With `signed_link`, the id of the one Prolific workspace whose links count."""

    @field_validator("name")
    @classmethod
    def _known(cls, name: str) -> str:
        if name.lower() not in PLATFORMS:
            raise ValueError(f"“{name}” is not a known platform. {suggest(name, PLATFORMS)}")
        return name.lower()

    @field_validator("currency")
    @classmethod
    def _capitals(cls, currency: str) -> str:
        return currency.upper()

    @field_validator("signed_link")
    @classmethod
    def _on_prolific(cls, signed: bool, info: ValidationInfo) -> bool:
        if signed and info.data.get("name", "prolific") != "prolific":
            raise ValueError("Only Prolific signs its links. Remove this.")
        return signed

    @property
    def key(self) -> str:
        return self.id or self.name

    @property
    def platform(self) -> Platform:
        return PLATFORMS[self.name]

    @property
    def title(self) -> str:
        return TITLES[self.name] + (f" ({self.id})" if self.id else "")

    @property
    def id_name(self) -> str:
        return self.id_parameter or self.platform.id_parameter

    @property
    def submission_name(self) -> str:
        return self.submission_parameter or self.platform.submission_parameter

    @property
    def needs_id(self) -> bool:
        return self.require_id or self.platform.personal_codes

    def exit(self, outcome: Ending) -> Exit:
        given = self.exits.get(outcome) or Exit()
        url = given.url or (given.code and self.platform.return_url) or None
        return given.model_copy(update={"url": url})


class Captcha(Spec):
    """A bot check on the consent page. It records a score and blocks nobody."""

    kind: Literal["recaptcha", "altcha"] = "recaptcha"
    """Google's reCAPTCHA v3, or ALTCHA's proof of work, which needs no outside service."""
    site_key: Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")] | None = None
    """For reCAPTCHA. The secret key goes in the server's `WEIGHIN_RECAPTCHA_SECRET`."""

    @model_validator(mode="after")
    def _has_its_key(self) -> Self:
        if self.kind == "recaptcha" and not self.site_key:
            raise ValueError("reCAPTCHA needs a “site_key”. Add it, or use “kind: altcha”.")
        return self


class Quota(Spec):
    """A cap on one kind of participant. Anyone beyond it leaves as `over_quota`."""

    who: Rule
    places: Annotated[int, Field(ge=0)]
    """Counted as the study's own places are."""
