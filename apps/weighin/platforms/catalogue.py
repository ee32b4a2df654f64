"""Each crowd platform's ids, ways back and rules for paying."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

SHORT_STUDY_MINUTES = 5


@dataclass(frozen=True)
class Platform:
    label: str
    id_parameter: str = ""
    submission_parameter: str = ""
    other_parameters: tuple[str, ...] = ()
    placeholders: Mapping[str, str] = field(default_factory=dict)
    """What the researcher pastes into the platform, for it to fill in."""
    needs: Literal["code", "url", "either", "nothing"] = "nothing"
    """What the researcher has to supply before someone who completes can be credited."""
    return_url: str = ""
    """The way back, where it follows from the code."""
    code_pattern: str = ".+"
    code_example: str = ""
    personal_codes: bool = False
    """Everybody who completes gets a code of their own, to paste into the platform."""
    id_case: Callable[[str], str] = str
    """Applied to an id that someone types in."""
    url_carries_id: bool = False
    early_exits: bool = False
    """Whether it expects a code or address for people who leave early, too."""
    minimum_hourly: Mapping[str, float] = field(default_factory=dict)
    """By currency."""
    failures_to_reject: int | None = None
    """The failed attention checks that allow a rejection. One will do in a short study."""
    approve_format: Literal["ids", "batch", "table"] = "table"
    bonus_format: Literal["lines", "table"] = "table"
    has_api: bool = False
    guide: str = ""
    """Where the link goes and the codes come from."""


PLATFORMS = {
    "prolific": Platform(
        "Prolific",
        "PROLIFIC_PID",
        "SESSION_ID",
        ("STUDY_ID",),
        {name: "{{%" + name + "%}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")},
        needs="code",
        return_url="https://app.prolific.com/submissions/complete?cc={code}",
        code_pattern=r"[^/?=]+",
        code_example="C1A2B3D4",
        id_case=str.lower,
        early_exits=True,
        minimum_hourly={"GBP": 6, "USD": 8},
        failures_to_reject=2,
        approve_format="ids",
        bonus_format="lines",
        has_api=True,
        guide="Paste the link as your study's URL on Prolific. Make a completion code there for "
        "each way of leaving, and paste the codes here.",
    ),
    "connect": Platform(
        "CloudResearch Connect",
        "participantId",
        "assignmentId",
        ("projectId",),
        needs="either",
        id_case=str.upper,
        early_exits=True,
        guide="Paste the link as your project's URL; Connect adds the ids. Paste its whole "
        "redirect addresses here. Early exits need addresses of their own.",
    ),
    "sona": Platform(
        "SONA",
        "id",
        placeholders={"id": "%SURVEY_CODE%"},
        needs="url",
        url_carries_id=True,
        guide="Paste the link as the study's URL. Paste SONA's client-side completion URL here, "
        "ending in survey_code={id}.",
    ),
    "surveycircle": Platform(
        "SurveyCircle",
        needs="code",
        return_url="https://www.surveycircle.com/{code}/",
        code_pattern=r"[A-Z0-9]{4}(-[A-Z0-9]{4}){3}",
        code_example="AB12-CD34-EF56-GH78",
        guide="Post the link on SurveyCircle, and paste your Survey Code here.",
    ),
    "mturk": Platform(
        "the task site",
        "workerId",
        "assignmentId",
        ("hitId",),
        personal_codes=True,
        id_case=str.upper,
        approve_format="batch",
        guide="For sites that work as MTurk did. People type in their worker id if the link lacks "
        "it, and each gets a code of their own to paste back.",
    ),
    "panel": Platform(
        "the panel",
        "id",
        placeholders={"id": "RESPONDENT_ID"},
        needs="url",
        url_carries_id=True,
        early_exits=True,
        guide="Replace RESPONDENT_ID with the panel's own placeholder. Paste its address for each "
        "way of leaving here, with {id} where the person's id goes.",
    ),
    "none": Platform(
        "the site you came from", guide="Share the link anywhere. Nobody is identified."
    ),
}
TITLES = {name: platform.label for name, platform in PLATFORMS.items()} | {
    "mturk": "MTurk-style site",
    "panel": "Panel",
    "none": "Anonymous link",
}
"""For researchers. Participants see the label."""


def is_placeholder(value: str) -> bool:
    """A link opened outside its platform still carries the text that was to be replaced."""
    return any(mark in value for mark in "{}%") or value in (
        "RESPONDENT_ID",
        "ASSIGNMENT_ID_NOT_AVAILABLE",
    )
