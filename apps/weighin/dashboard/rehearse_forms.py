"""The Rehearse page's two forms."""

from collections.abc import Mapping
from typing import Any

from django import forms

from weighin.analysis.planning.options import OPTIONS, PLANTED, read_option, usual_value
from weighin.analysis.planning.outline import choices_of, options_for, outline_plan
from weighin.analysis.wording import words
from weighin.errors import InputError
from weighin.rehearsal.simulation import MAX_PARTICIPANTS
from weighin.science.work import MAX_SEED
from weighin.studies.definition import Definition


class OptionField(forms.CharField):
    def __init__(self, name: str, placeholder: str) -> None:
        option, self.option_name = OPTIONS[name], name
        super().__init__(
            required=False,
            label=option.label,
            help_text=f"{option.meaning}.",
            widget=forms.TextInput({"placeholder": placeholder}),
        )

    def clean(self, value: Any) -> Any:
        text = super().clean(value)
        try:
            return read_option(self.option_name, text) if text else None
        except InputError as error:
            raise forms.ValidationError(str(error)) from error

    def prepare_value(self, value: Any) -> Any:
        return " ".join(map(str, value)) if isinstance(value, list) else value


def _field(definition: Definition, name: str, placeholder: str) -> forms.Field:
    if OPTIONS[name].kind is not str:
        return OptionField(name, placeholder)
    choices = [
        (word, " ".join(reversed(words(word).split("=")))) for word in choices_of(definition)[name]
    ]
    return forms.ChoiceField(required=False, label=OPTIONS[name].label, choices=choices)


def _filled(cleaned: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in cleaned.items() if value not in (None, "")}


class RehearsalForm(forms.Form):
    participants = forms.IntegerField(
        label="Simulated people", min_value=1, max_value=MAX_PARTICIPANTS, initial=300
    )
    seed = forms.IntegerField(
        min_value=0, max_value=MAX_SEED, initial=0, help_text="Another seed gives other people."
    )

    def __init__(self, definition: Definition, data: Any) -> None:
        super().__init__(data)
        for name in PLANTED:
            if name in options_for(definition):
                self.fields[name] = _field(definition, name, "None")

    def plant(self) -> dict[str, Any] | None:
        """The lists always hold a level and a scale, which mean nothing without a size."""
        given = _filled({name: self.cleaned_data.get(name) for name in PLANTED})
        return given if given.keys() & {"effect", "following"} else None


class PlanForm(forms.Form):
    """An empty field takes the default, which it shows as its placeholder."""

    prefix = "plan"

    def __init__(self, definition: Definition, data: Any, initial: Mapping[str, Any]) -> None:
        super().__init__(data, initial=dict(initial))
        self.definition = definition
        for name in options_for(definition):
            self.fields[name] = _field(definition, name, usual_value(name) or "Automatic")

    def given(self) -> dict[str, Any]:
        return _filled(self.cleaned_data)

    def clean(self) -> None:
        try:
            outline_plan(self.definition, self.given())
        except InputError as error:
            raise forms.ValidationError(str(error)) from error
