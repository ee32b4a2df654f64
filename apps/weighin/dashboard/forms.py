from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from weighin.rehearsal.simulation import MAX_PARTICIPANTS
from weighin.science.work import MAX_SEED
from weighin.steps.labelling import Labelling
from weighin.studies.files import EXAMPLES
from weighin.studies.models import Study


class Upload(forms.FileField):
    """Cleans to the file's name and content."""

    def clean(self, data: Any, initial: Any = None) -> tuple[str, bytes] | None:
        file: UploadedFile[bytes] | None = super().clean(data, initial)
        return (str(file.name), file.read()) if file else None


class SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class StudyUploadForm(forms.Form):
    study_files = forms.Field(
        label="Study file",
        help_text="One YAML file, together with any tables that it names.",
        widget=SeveralFiles,
    )

    def clean_study_files(self) -> dict[str, bytes]:
        files = {str(file.name): file.read() for file in self.cleaned_data["study_files"]}
        studies = [name for name in files if name.lower().endswith((".yaml", ".yml"))]
        if len(studies) != 1:
            raise forms.ValidationError("Choose exactly one file that ends in .yaml.")
        self.study_name = studies[0]
        return files


class NewStudyForm(StudyUploadForm):
    slug = forms.SlugField(
        label="Name", help_text="Part of the link, such as loan-models.", max_length=60
    )
    field_order = ["slug"]


class ExampleForm(forms.Form):
    example = forms.ChoiceField(choices=[(name, name) for name in EXAMPLES])


class RehearsalForm(forms.Form):
    participants = forms.IntegerField(
        label="Simulated people", min_value=1, max_value=MAX_PARTICIPANTS, initial=300
    )


class SettingsForm(forms.Form):
    segments = forms.IntegerField(
        required=False, min_value=1, help_text="Leave empty to let the evidence decide."
    )
    seed = forms.IntegerField(
        min_value=0,
        max_value=MAX_SEED,
        initial=0,
        help_text="The same seed gives the same numbers.",
    )


class ChoiceFilesForm(SettingsForm):
    choices = Upload(
        help_text="Columns: participant, task, alternative, chosen, then one number per attribute."
    )
    attributes = Upload(
        required=False, help_text="Optional, for the lift table: participant, then categories."
    )
    field_order = ["choices", "attributes"]


class RelianceFilesForm(forms.Form):
    reliance = Upload(
        label="Trials",
        help_text="Columns: participant, condition, item, truth, advice, initial, final.",
    )
    scores = Upload(
        required=False, help_text="Optional: participant, then scale scores to compare."
    )
    demographics = Upload(
        required=False, help_text="Optional: participant, then attributes to describe."
    )
    factors = forms.CharField(
        required=False,
        help_text="Optional names for the parts of a condition such as good-faithful.",
    )

    def clean_factors(self) -> list[str]:
        return str(self.cleaned_data["factors"]).replace(",", " ").split()


class StimuliForm(forms.Form):
    corpus = Upload(
        required=False,
        help_text="Texts with two labels. Leave it empty to download the Davidson Tweets, which contain slurs.",
    )
    text_column = forms.CharField(
        required=False, help_text="Only if it is not called text, tweet or post."
    )
    label_column = forms.CharField(
        required=False, help_text="Only if it is not called label, class or category."
    )
    source = forms.CharField(
        required=False, max_length=500, help_text="A line of credit for the texts."
    )
    seed = forms.IntegerField(min_value=0, max_value=MAX_SEED, initial=0)
    study = forms.ModelChoiceField(
        Study.objects.none(),
        required=False,
        to_field_name="slug",
        label="Load them into",
        empty_label="No study",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        studies = Study.objects.filter(rehearsal_of=None).select_related("version").order_by("slug")
        fitting = [study.pk for study in studies if study.definition.step_of_type(Labelling)]
        self.fields["study"].queryset = studies.filter(pk__in=fitting)  # type: ignore[attr-defined]
