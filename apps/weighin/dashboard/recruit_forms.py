"""The forms of the Recruit page. Each writes to the study file's data."""

import re
from typing import Any

from django import forms
from django.contrib.auth.models import User

from weighin.errors import InputError
from weighin.fieldwork.recruiting import platform_entry
from weighin.platforms.catalogue import Platform
from weighin.steps.base import ENDINGS, Ending, Json
from weighin.studies.definition import Definition
from weighin.studies.models import Study
from weighin.studies.recruitment import Exit, Recruitment
from weighin.studies.team import studies_of


def _put(data: Json, key: str, value: Any) -> None:
    if value in (None, "", False, [], {}):
        data.pop(key, None)
    else:
        data[key] = (
            "true" if value is True else value if isinstance(value, list | dict) else str(value)
        )


class PlatformForm(forms.Form):
    reward = forms.DecimalField(
        required=False, min_value=0, decimal_places=2, label="Reward for completing"
    )
    currency = forms.CharField(min_length=3, max_length=3, help_text="Such as GBP or USD.")
    testers = forms.CharField(
        required=False,
        label="Testers' ids",
        help_text="These count nowhere.",
    )
    signed_link = forms.BooleanField(
        required=False, label="Admit only links that Prolific has signed (its secure external URL)"
    )

    def __init__(self, definition: Definition, source: Recruitment, data: Any = None) -> None:
        initial = source.model_dump(include=set(self.base_fields))
        super().__init__(data, initial=initial, prefix=source.key)
        self.initial["testers"] = ", ".join(source.testers)
        self.source, platform = source, source.platform
        if source.name != "prolific":
            del self.fields["signed_link"]
        if not source.id_name:
            del self.fields["testers"]
        used = [*definition.possible_endings, "full"] if platform.early_exits else ["complete"]
        self.outcomes = [one for one in ENDINGS if one in used or one in source.exits]
        if platform.personal_codes:
            self.outcomes.remove("complete")
        boxes = [name for outcome in self.outcomes for name in self._add_boxes(outcome)]
        self.order_fields(boxes)

    def _add_boxes(self, outcome: Ending) -> list[str]:
        """One box takes a code or an address. An exit that has both gets a box for each."""
        way = self.source.exits.get(outcome) or Exit()
        wanted = {"code": "Code", "url": "Address"}.get(self.source.platform.needs)
        boxes: dict[str, tuple[str, str | None]] = {
            outcome: (wanted or "Code or address", way.code or way.url)
        }
        if way.code and way.url:
            boxes = {outcome: ("Code", way.code), f"{outcome}_url": ("Address", way.url)}
        for name, (kind, value) in boxes.items():
            label = f"{kind} for: {ENDINGS[outcome].lower()}"
            self.fields[name] = forms.CharField(required=False, label=label, max_length=1000)
            self.initial[name] = value or ""
        return list(boxes)

    def _exit(self, outcome: str) -> Json:
        given = self.cleaned_data
        address = given.get(f"{outcome}_url")
        way = pasted_exit(self.source.platform, given[outcome])
        if address and "url" in way:
            raise InputError("Give the code alone. Its address has a box of its own.")
        return way | ({"url": address} if address else {})

    def write(self, data: Json) -> None:
        entry = platform_entry(data, self.source.key)
        for name in self.changed_data:
            value = self.cleaned_data[name]
            if (outcome := name.removesuffix("_url")) in self.outcomes:
                _put(entry.setdefault("exits", {}), outcome, self._exit(outcome))
            else:
                _put(entry, name, value.replace(",", " ").split() if name == "testers" else value)


def pasted_exit(platform: Platform, text: str) -> Json:
    """People paste either the code, or the whole address that their platform shows."""
    start, _, end = platform.return_url.removeprefix("https://").partition("{code}")
    known = f"(?:https?://)?{re.escape(start)}([^&/]+){end}{'?' * bool(end)}".replace(
        r"\.com", r"\.com?"
    )
    if start and (match := re.fullmatch(known, text)):
        text = match[1]
    if "://" not in text:
        return {"code": text} if text else {}
    return {"url": re.sub(r"(?<=survey_code=)[^&{]*$", "{id}", text)}


class ScreeningForm(forms.Form):
    places = forms.IntegerField(
        required=False,
        min_value=1,
        label="Target size",
        help_text="Usable completions. Leave it empty to admit everybody.",
    )
    minutes = forms.DecimalField(required=False, min_value=0, label="Expected minutes")
    captcha = forms.ChoiceField(
        required=False,
        label="Bot check",
        choices=[
            ("", "None"),
            ("altcha", "ALTCHA (self-hosted)"),
            ("recaptcha", "Google reCAPTCHA v3"),
        ],
    )
    site_key = forms.CharField(required=False, label="reCAPTCHA site key")
    bar_studies = forms.MultipleChoiceField(
        required=False, label="Bar people who took", widget=forms.CheckboxSelectMultiple
    )

    def __init__(
        self, study: Study, user: User, data: Any = None, seen: Definition | None = None
    ) -> None:
        definition = seen or study.definition
        captcha = definition.captcha
        initial = definition.model_dump(include={"places", "bar_studies"})
        initial |= {"captcha": captcha.kind, "site_key": captcha.site_key} if captcha else {}
        super().__init__(
            data, initial=initial | {"minutes": definition.minutes and f"{definition.minutes:g}"}
        )
        others = studies_of(user).filter(rehearsal_of=None).exclude(pk=study.pk)
        slugs = sorted({*others.values_list("slug", flat=True), *definition.bar_studies})
        self.fields["bar_studies"].choices = [(slug, slug) for slug in slugs]  # type: ignore[attr-defined]
        if not slugs:
            del self.fields["bar_studies"]

    def write(self, data: Json) -> None:
        given = self.cleaned_data
        for name in self.changed_data:
            if name in ("captcha", "site_key"):
                key = (
                    {"site_key": given["site_key"]}
                    if given["captcha"] == "recaptcha" and given["site_key"]
                    else {}
                )
                _put(data, "captcha", given["captcha"] and {"kind": given["captcha"], **key})
            else:
                _put(data, name, given[name])


class ClosingForm(forms.Form):
    closes_at = forms.DateTimeField(
        required=False,
        label="Close at (UTC)",
        widget=forms.DateTimeInput({"type": "datetime-local"}, "%Y-%m-%dT%H:%M"),
    )
    closes_at_target = forms.BooleanField(required=False, label="Close on reaching the target size")
