from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from weighin.rehearsal.simulation import MAX_PARTICIPANTS
from weighin.science.work import MAX_SEED
from weighin.studies.files import EXAMPLES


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
