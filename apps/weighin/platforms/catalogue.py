"""How each crowd platform passes its ids in the entry link."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Platform:
    label: str
    id_parameter: str = ""
    submission_parameter: str = ""
    other_parameters: tuple[str, ...] = ()
    placeholders: dict[str, str] = field(default_factory=dict)
    """What the researcher pastes into the platform, for it to fill in."""


PLATFORMS = {
    "none": Platform("the site you came from"),
    "prolific": Platform(
        "Prolific",
        "PROLIFIC_PID",
        "SESSION_ID",
        ("STUDY_ID",),
        {name: "{{%" + name + "%}}" for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")},
    ),
    "connect": Platform("CloudResearch Connect", "participantId", "assignmentId", ("projectId",)),
    "sona": Platform("SONA", "id", placeholders={"id": "%SURVEY_CODE%"}),
}


def is_placeholder(value: str) -> bool:
    """A link opened outside its platform still carries the text that was to be replaced."""
    return any(mark in value for mark in "{}%")
