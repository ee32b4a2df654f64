"""The first page: agree or decline."""

from collections.abc import Mapping
from typing import Literal

from weighin.steps.base import (
    Ending,
    Form,
    Json,
    Persona,
    RejectedError,
    Reply,
    Step,
    Visit,
    posted,
)
from weighin.steps.spec import Line
from weighin.steps.wording import Phrase


class Consent(Step):
    """Asks for consent. It is the first step, and declining ends the study."""

    template = "steps/consent.html"
    once = True

    type: Literal["consent"]
    question: Line = "Do you agree to take part?"
    agree: Line = "Yes, I agree to take part"
    decline: Line = "No, I do not want to take part"

    def endings(self) -> list[Ending]:
        return ["no_consent"]

    def context(self, visit: Visit, shown: Json, form: Form, errors: Mapping[str, str]) -> Json:
        return {"answer": posted(form, "consent")}

    def read(self, visit: Visit, shown: Json, form: Form) -> Reply:
        answer = posted(form, "consent")
        if answer not in ("yes", "no"):
            raise RejectedError({"consent": Phrase("consent_missing")})
        return Reply({"consent": answer}, ending=None if answer == "yes" else "no_consent")

    def simulate(self, visit: Visit, shown: Json, persona: Persona) -> Form:
        return {"consent": ["yes"]}
