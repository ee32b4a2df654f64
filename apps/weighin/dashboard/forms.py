from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.core.files.uploadedfile import UploadedFile

from weighin.science.work import MAX_SEED
from weighin.steps.labelling import Labelling
from weighin.studies.files import EXAMPLES, StudyFiles, check_uploaded, read_study
from weighin.studies.lifecycle import files_of
from weighin.studies.models import Role, Study
from weighin.studies.team import studies_of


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


class StudyName(forms.SlugField):
    default_error_messages = {
        "invalid": "Use the letters a to z, digits and hyphens. The title can be anything."
    }

    def __init__(self) -> None:
        super().__init__(
            label="Name", help_text="Part of the link, such as loan-models.", max_length=60
        )

    def to_python(self, value: Any) -> str:
        return "-".join((super().to_python(value) or "").lower().split())


class NewStudyForm(StudyUploadForm):
    slug = StudyName()
    field_order = ["slug"]

    def checked(self) -> StudyFiles:
        files = self.cleaned_data["study_files"]
        return check_uploaded(self.study_name, files[self.study_name], files)


class CopyForm(forms.Form):
    origin = forms.ChoiceField(label="Start from")
    slug = StudyName()

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.auto_id = "copy_%s"
        self.own = {
            f"study:{study.slug}": study
            for study in studies_of(user).filter(rehearsal_of=None).order_by("slug")
        }
        copies = [(key, study.slug) for key, study in self.own.items()]
        self.fields["origin"].choices = [  # type: ignore[attr-defined]
            ("An example", [(name, name) for name in EXAMPLES]),
            *[("A copy of", copies)] * bool(copies),
        ]

    def checked(self) -> StudyFiles:
        origin = self.cleaned_data["origin"]
        version = self.own[origin].version if origin in self.own else None
        return files_of(version) if version else read_study(EXAMPLES[origin])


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

    def __init__(self, user: User, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        studies = studies_of(user, Role.EDITOR).filter(rehearsal_of=None).order_by("slug")
        fitting = [study.pk for study in studies if study.definition.step_of_type(Labelling)]
        self.fields["study"].queryset = studies.filter(pk__in=fitting)  # type: ignore[attr-defined]
