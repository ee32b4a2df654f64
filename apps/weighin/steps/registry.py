"""Every kind of step. A new one needs its module, its template and a line here."""

from typing import Annotated

from pydantic import Field

from weighin.steps.advised_labelling import AdvisedLabelling
from weighin.steps.check import Check
from weighin.steps.consent import Consent
from weighin.steps.information import Information
from weighin.steps.labelling import Labelling
from weighin.steps.model_choice import ModelChoice
from weighin.steps.questionnaire import Questionnaire

AnyStep = Annotated[
    Consent | Information | Check | Questionnaire | ModelChoice | Labelling | AdvisedLabelling,
    Field(discriminator="type"),
]
