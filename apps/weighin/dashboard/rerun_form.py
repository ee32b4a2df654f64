"""The form for analysing a study again."""

from typing import Any, get_args

from django import forms
from django.db.models import Count
from django.http import QueryDict

from weighin.analysis.settings import DEFAULTS, SHORT_DIGEST, rules_of
from weighin.analysis.wording import people
from weighin.fieldwork.models import FLAGS
from weighin.science.choices.analysis import MAX_FORCED_SEGMENTS
from weighin.science.work import MAX_SEED
from weighin.steps.base import Json
from weighin.steps.model_choice import ModelChoice
from weighin.studies.exclusions import ExcludingFlag, Exclusions
from weighin.studies.models import Study

RULES_SHOWN = "rules_shown"
"""An unticked box posts nothing, so this tells it from a post that never had the boxes."""


class RerunForm(forms.Form):
    segments = forms.IntegerField(
        required=False,
        min_value=1,
        max_value=MAX_FORCED_SEGMENTS,
        help_text="Leave empty to let the evidence decide.",
    )
    seed = forms.IntegerField(
        required=False,
        min_value=0,
        max_value=MAX_SEED,
        help_text="The same seed gives the same numbers.",
    )
    returned = forms.BooleanField(required=False, label="Leave out returned submissions")
    unfinished = forms.BooleanField(required=False, label="Leave out people who did not finish")
    contradictions = forms.BooleanField(required=False, label="Leave out contradictory answers")
    failed_checks = forms.IntegerField(
        required=False,
        min_value=1,
        label="Leave out at this many failed checks",
        help_text="Leave empty to keep them.",
    )
    captcha_below = forms.FloatField(
        required=False,
        min_value=0,
        max_value=1,
        label="Leave out captcha scores below",
        help_text="Leave empty to keep them.",
    )
    flags = forms.MultipleChoiceField(
        required=False,
        label="Leave out anyone with these flags",
        choices=[(name, FLAGS[name]) for name in get_args(ExcludingFlag)],
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, study: Study, data: QueryDict | None, start_from: Json | None) -> None:
        settings, definition = start_from or DEFAULTS, study.definition
        rules: dict[str, Any] = rules_of(study, settings).model_dump()
        super().__init__(data, initial=settings | rules)
        if not definition.step_of_type(ModelChoice):
            del self.fields["segments"], self.fields["seed"]
        if not definition.exclusions.contradictions:
            del self.fields["contradictions"]
        self.begun = _begun_versions(study)
        if len(self.begun) > 1:
            self.fields["versions"] = forms.MultipleChoiceField(
                label="Versions to pool",
                choices=list(self.begun.items()),
                initial=list(self.begun),
                required=RULES_SHOWN in self.data,
                widget=forms.CheckboxSelectMultiple,
                error_messages={"required": "Tick at least one version."},
            )

    def settings(self) -> Json:
        given = self.cleaned_data
        settings = {key: given.get(key) for key in DEFAULTS}
        if RULES_SHOWN in self.data:
            settings["exclusions"] = {
                key: given[key] for key in Exclusions.model_fields if key in given
            }
            if set(given.get("versions", self.begun)) != set(self.begun):
                settings["versions"] = given["versions"]
        return settings


def _begun_versions(study: Study) -> dict[str, str]:
    counts = dict(
        study.participants.filter(is_test=False).values_list("version").annotate(Count("pk"))
    )
    return {
        one.digest: f"{one.digest[:SHORT_DIGEST]}, of {one.created_at:%d %b %Y}: {people(counts[one.pk])}"
        for one in study.versions.order_by("pk")
        if one.pk in counts
    }
