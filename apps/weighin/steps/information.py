"""A page to read."""

from typing import Literal

from weighin.steps.base import Step


class Information(Step):
    """Shows its text and a Continue button."""

    template = "steps/page.html"

    type: Literal["information"]
