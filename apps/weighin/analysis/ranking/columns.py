"""Works out which column of a table of cases is which, and what its words mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from weighin.errors import InputError, suggest
from weighin.science.metrics import NEED_QUALIFICATION
from weighin.steps.model_choice import ModelChoice
from weighin.tables.reader import clean_cell, plain_name

YES, NO = ("1", "true", "yes", "y", "t"), ("0", "false", "no", "n", "f")
_TRUTH = "truth actual label y y_true outcome target ground_truth true_label actual_outcome"
_PROTECTED = "protected protected_group is_protected"
_GROUP = "group protected_attribute sensitive sensitive_attribute sensitive_feature"
_QUALIFIED = "qualified is_qualified qualification qualifying qualifying_attribute"
_ID = re.compile(
    r"(.*_)?(id|uuid|index|idx)|id_.*|unnamed:_\d+|#|(row|case|record)(_?(no|number))?"
)
_MODEL = re.compile(r"score|pred|prob|logit|model|margin|decision|classifier")


@dataclass(frozen=True)
class Naming:
    """What the researcher says about the table. Whatever is left empty is worked out."""

    truth: str = ""
    protected: str = ""
    qualified: str = ""
    truth_value: str = ""
    protected_value: str = ""
    qualified_value: str = ""
    models: Sequence[str] = field(default_factory=list)
    ignore: Sequence[str] = field(default_factory=list)


OPTIONS = {
    "truth": "The column of what really happened",
    "truth_value": "Its value for the favourable outcome",
    "protected": "The column of the group",
    "protected_value": "Its value for the protected group",
    "qualified": "The column of the qualifying attribute",
    "qualified_value": "Its value for those who qualify",
}
LIST_OPTIONS = {"models": "The only columns to rank", "ignore": "Columns that are not models"}


class Fact(NamedTuple):
    """One of the columns that describe a case."""

    role: str
    needed: bool
    named: str
    headings: tuple[str, ...]
    unsigned: tuple[str, ...]
    """The headings under which 1 or yes could mean either value, as in “Race”."""
    yes: str
    no: str
    given_yes: str

    @property
    def wanted(self) -> tuple[str, ...]:
        return (plain_name(self.named),) if self.named else self.headings

    def place_among(self, file: str, headings: Sequence[str]) -> int | None:
        found = [at for at, heading in enumerate(headings) if plain_name(heading) in self.wanted]
        found = [at for at in found if plain_name(headings[at]) == self.role] or found
        if len(found) > 1:
            raise InputError(
                f"{file}: both “{headings[found[0]]}” and “{headings[found[1]]}” could be the "
                f"{self.role} column. Say which with --{self.role}."
            )
        return found[0] if found else None

    def meanings(self, heading: str) -> dict[str, bool]:
        """By `spelling`."""
        words = {spelling(self.no): False, spelling(self.yes): True}
        if plain_name(heading) in self.unsigned:
            return words
        return dict.fromkeys(NO, False) | dict.fromkeys(YES, True) | words


def spelling(cell: str) -> str:
    """The same for “Not hired” and “not_hired”, and for 1 and 1.0."""
    text = clean_cell(cell)
    number = re.fullmatch(r"([+-]?\d+)(?:[.,]0+)?", text)
    return number[1] if number else plain_name(text)


def facts_of(step: ModelChoice, naming: Naming) -> list[Fact]:
    def headings(usual: str, *own: str) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*usual.split(), *map(plain_name, own)]))

    outcome, group, qualification = step.outcome, step.group, step.qualification
    signed = headings(_PROTECTED, group.protected, f"is {group.protected}")
    # A column of the researcher's choosing, such as “sex” or “white”, says nothing of its coding.
    unsigned = tuple(
        name
        for name in headings(_GROUP, group.label, naming.protected)
        if name and name not in signed
    )
    return [
        Fact(
            "truth",
            True,
            naming.truth,
            headings(_TRUTH, outcome.label, outcome.positive),
            (),
            outcome.positive,
            outcome.negative,
            naming.truth_value,
        ),
        Fact(
            "protected",
            True,
            naming.protected,
            (*signed, *headings(_GROUP, group.label)),
            unsigned,
            group.protected,
            group.reference,
            naming.protected_value,
        ),
        Fact(
            "qualified",
            bool(naming.qualified) or any(name in NEED_QUALIFICATION for name in step.metrics),
            naming.qualified,
            headings(_QUALIFIED, qualification.label),
            (),
            qualification.positive,
            qualification.negative,
            naming.qualified_value,
        ),
    ]


def places_of(file: str, names: Sequence[str], headings: Sequence[str]) -> set[int]:
    plain = [plain_name(heading) for heading in headings]
    for name in names:
        if plain_name(name) not in plain:
            raise InputError(f"{file}: no column is called “{name}”. {suggest(name, headings)}")
    return {plain.index(plain_name(name)) for name in names}


def names_an_id(heading: str, step: ModelChoice) -> bool:
    spaced = plain_name(re.sub(r"(?<=[a-z])(?=I[Dd]\b)", "_", heading)).rstrip(".")
    return bool(_ID.fullmatch(spaced.replace(plain_name(step.case), "case", 1)))


def names_a_model(heading: str) -> bool:
    return bool(_MODEL.search(heading.casefold()))
