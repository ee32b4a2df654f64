"""What should happen to one person's pay. Nothing here rejects anybody."""

from typing import Literal, NamedTuple

from weighin.fieldwork.arrival import SAW_NOTHING
from weighin.fieldwork.models import Outcome
from weighin.fieldwork.pairing import NO_CODE, WRONG_CODE
from weighin.platforms.submissions import STATUS_LABELS
from weighin.studies.recruitment import Recruitment

Verdict = Literal["approve", "review", "unclaimed", "return", "waiting", "paid", "withheld", "none"]
VERDICTS: dict[Verdict, str] = {
    "approve": "To approve",
    "review": "For you to decide",
    "unclaimed": "To settle on the platform",
    "return": "Ask to return",
    "waiting": "In progress",
    "paid": "Paid",
    "withheld": "Withheld by you",
    "none": "Nothing due",
}
SCREENED = (Outcome.SCREENED_OUT, Outcome.OVER_QUOTA)


class Facts(NamedTuple):
    status: str
    """Our outcome."""
    identified: bool
    """Whether we have an id that can go into a list."""
    reported: str | None
    """The platform's status. None if it has no row for them."""
    entered: str | None
    inattentive: bool
    """They failed as many attention checks as the platform asks for before a rejection."""
    misunderstood: bool
    """They failed a comprehension check."""
    decision: bool | None


class Assessment(NamedTuple):
    verdict: Verdict
    why: str
    mismatch: str


def assess(facts: Facts, source: Recruitment, *, has_table: bool) -> Assessment:
    return Assessment(*_verdict(facts, source, has_table), _mismatch(facts, source, has_table))


def _verdict(facts: Facts, source: Recruitment, has_table: bool) -> tuple[Verdict, str]:
    complete = facts.status == Outcome.COMPLETE
    if facts.reported == "part_paid" and complete:
        return "unclaimed", "They completed, so the rest of the reward is due, as a bonus."
    if facts.reported in ("paid", "part_paid"):
        return "paid", "The platform says so."
    if facts.decision is False:
        return "withheld", "Reject it on the platform, or ask for a return."
    if facts.reported is None and not facts.identified:
        return "none", "They gave no usable id."
    if facts.reported not in ("submitted", "") and (has_table or not (complete or facts.decision)):
        if complete or facts.decision:
            return "unclaimed", "The platform has no submission that can be approved."
        return ("waiting" if facts.status == Outcome.IN_PROGRESS else "none"), ""
    if facts.decision:
        return "approve", "You decided so."
    if complete:
        if facts.inattentive:
            return (
                "review",
                "They failed enough attention checks for the platform to allow a rejection.",
            )
        if source.platform.personal_codes and facts.entered not in (None, "", Outcome.COMPLETE):
            return "review", "They did not enter their own code."
        return "approve", ""
    if facts.status in SAW_NOTHING:
        return "return", "They did not take part."
    if facts.status == Outcome.FAILED_CHECK and not facts.inattentive:
        if facts.misunderstood:
            return "return", "A failed comprehension check is never a ground for rejection."
        return "review", "They were stopped, but failed too few checks for a rejection."
    if facts.status in SCREENED:
        return "review", "Being screened out is not a ground for rejection."
    return "review", "They submitted without finishing."


def _mismatch(facts: Facts, source: Recruitment, has_table: bool) -> str:
    complete = facts.status == Outcome.COMPLETE
    if facts.reported is None:
        if complete and source.id_name and not facts.identified:
            return "Finished here, without a usable id."
        return "Finished here, but not in the platform's table." * (complete and has_table)
    theirs, ours = STATUS_LABELS[facts.reported].lower(), Outcome(facts.status).label.lower()
    if facts.reported == "unknown":
        return "The platform's status is not one that Weigh-in knows."
    if facts.reported == "part_paid" and not complete:
        return f"Paid in part on the platform, but here: {ours}." * (facts.status not in SCREENED)
    if facts.reported not in ("submitted", "paid", ""):
        return f"Finished here, but {theirs} on the platform." * complete
    if complete:
        if facts.entered in ("", Outcome.COMPLETE):
            return ""
        wrong = {NO_CODE: "no code", WRONG_CODE: "a code that is not theirs"}
        return f"Finished here, but entered {wrong.get(facts.entered or '', 'the code of an early exit')}."
    expected = facts.entered == facts.status and (
        facts.reported != "paid" or facts.status in SCREENED
    )
    code = " with the completion code" * (facts.entered == Outcome.COMPLETE)
    return "" if expected else f"{theirs.capitalize()} on the platform{code}, but here: {ours}."
