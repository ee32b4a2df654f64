"""What readers have to know about a study's stimuli and questionnaires, and swapping them."""

from collections.abc import Iterable
from typing import NamedTuple

from weighin.errors import InputError
from weighin.steps.labelling import Labelling
from weighin.studies import lifecycle
from weighin.studies.definition import Definition
from weighin.studies.files import STUDY_FILE, StudyFiles, check_uploaded
from weighin.studies.models import Study


class Note(NamedTuple):
    text: str
    caution: bool = False


def material_notes(definitions: Iterable[Definition]) -> list[Note]:
    notes: list[Note] = []
    tables: list[object] = []
    for definition in definitions:
        if step := definition.step_of_type(Labelling):
            notes.append(Note(f"Stimuli: {step.stimuli.source}"))
            tables += [step.stimuli.subsets] * (step.stimuli.subsets not in tables)
        for scale in definition.scales.values():
            if (instrument := scale.instrument) and instrument.loaded:
                notes.append(
                    Note(f"{scale.title}: the wording of {instrument.name}. {instrument.credit}")
                )
            elif instrument:
                text = f"{scale.title}: the wording is not the validated one of {instrument.name}, but a stand-in."
                notes.append(Note(text, caution=True))
    mixed = [
        Note(
            "The stimuli were changed during the study, so people saw different ones.", caution=True
        )
    ]
    return list(dict.fromkeys(notes)) + mixed * (len(tables) > 1)


def swappable_tables(definition: Definition) -> dict[str, str]:
    """Each table's role, which is `stimuli` or a scale's name, and its file name."""
    step = definition.step_of_type(Labelling)
    wordings = {
        name: scale.instrument.wording
        for name, scale in definition.scales.items()
        if scale.instrument
    }
    return ({"stimuli": step.stimuli.file} if step else {}) | wordings


def with_table(study: Study, role: str, content: bytes) -> StudyFiles:
    """The current version's files with one table replaced, checked and ready to load."""
    tables = swappable_tables(study.definition)
    if role not in tables:
        raise InputError(
            f"“{study.slug}” has no table for “{role}”. It has: {', '.join(tables) or 'none'}."
        )
    assert study.version is not None
    files = lifecycle.files_of(study.version).files | {tables[role]: content}
    return check_uploaded(STUDY_FILE, files[STUDY_FILE], files)
