"""Reads a table of real cases, and keeps only each candidate's metrics."""

from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import PurePath

import numpy as np

from weighin.analysis.ranking.columns import (
    NO,
    YES,
    Fact,
    Naming,
    facts_of,
    names_a_model,
    names_an_id,
    places_of,
    spelling,
)
from weighin.analysis.ranking.shortlist import Shortlist
from weighin.analysis.wording import counted, listed, words
from weighin.errors import InputError
from weighin.science.arrays import Booleans, Floats
from weighin.science.ranking.candidates import MAX_MODELS, is_yes_or_no, measure_models
from weighin.steps.model_choice import ModelChoice
from weighin.tables.numbers import SAMPLED_ROWS, NumberReader
from weighin.tables.reader import MISSING, Table, clean_cell, open_table, plain_name

CHUNK_ROWS = 500
FEW_VALUES = 12
FEW_CASES = 100
"""In a group's favourable outcomes. A rate among fewer can be off by 10 points."""


class _FactColumn:
    def __init__(self, table: Table, fact: Fact, place: int, heading: str) -> None:
        self.table, self.fact, self.place, self.heading = table, fact, place, heading
        self.meanings = fact.meanings(heading)
        if fact.given_yes:
            self.meanings = {spelling(fact.given_yes): True}
        self._cells: dict[str, bool] = {}
        self._values = array("b")

    def extend(self, rows: Sequence[int], cells: Sequence[str]) -> None:
        for cell in sorted(set(cells).difference(self._cells), key=cells.index):
            self._cells[cell] = self._meaning(rows[cells.index(cell)], cell)
        self._values.extend(map(self._cells.__getitem__, cells))

    def _meaning(self, row: int, cell: str) -> bool:
        word, fact, shown = spelling(cell), self.fact, clean_cell(cell)[:40]
        if word in self.meanings:
            return self.meanings[word]
        if word in MISSING:
            raise self.table.problem(
                row, f"“{self.heading}” is empty. Fill it in, or remove the row."
            )
        if fact.given_yes and len(self.meanings) == 1:
            return self.meanings.setdefault(word, False)
        if fact.given_yes:
            remedy = f"There must be two values, one of them “{fact.given_yes}”. Merge or remove the rest."
        elif word in YES + NO:
            place = (YES + NO).index(word) % len(YES)
            remedy = (
                f"It could be “{fact.yes}” or “{fact.no}”. Say which value means “{fact.yes}” with "
                f"--{fact.role}-value: either {YES[place]} or {NO[place]}."
            )
        else:
            remedy = (
                f"Use “{fact.yes}” and “{fact.no}”, or, if the column has two values of its own, "
                f"say which means “{fact.yes}” with --{fact.role}-value."
            )
        raise self.table.problem(
            row, f"it is not clear what “{shown}” in “{self.heading}” means. {remedy}"
        )

    def values(self) -> Booleans:
        values = np.frombuffer(self._values, dtype=bool)
        if values.all() or not values.any():
            absent = self.fact.no if values.any() else self.fact.given_yes or self.fact.yes
            raise InputError(
                f"{self.table.name}: no case has “{absent}” in “{self.heading}”. Include cases of both kinds."
            )
        return values

    def reading(self) -> str:
        yes = clean_cell(next(cell for cell, meaning in self._cells.items() if meaning))
        meaning = "" if spelling(yes) == spelling(self.fact.yes) else f", read as “{self.fact.yes}”"
        return (
            f"“{self.heading}” is the {self.fact.role} column, with “{yes}” in "
            f"{counted(int(self.values().sum()), 'case')}{meaning}."
        )


class _ModelColumns:
    """Predictions in the truth's words, and scores."""

    def __init__(self, table: Table, places: Sequence[int], meanings: Mapping[str, bool]) -> None:
        self.table, self.meanings = table, meanings
        self._numbers = NumberReader(table, [table.columns[place] for place in places])
        self._recoded: set[str] = set()
        self._numeric: set[str] = set()

    def read(self, heading: str, rows: Sequence[int], cells: Sequence[str]) -> Floats:
        distinct = set(cells)
        few = sorted(distinct, key=cells.index) if len(distinct) <= FEW_VALUES else []
        known = {
            cell: self.meanings[word] for cell in few if (word := spelling(cell)) in self.meanings
        }
        as_labels = len(known) == len(distinct) and heading not in self._numeric
        # Scores may happen to equal the truth's codes, but a word is never a score.
        if any(
            spelling(cell) != str(int(meaning)) and (as_labels or any(map(str.isalpha, cell)))
            for cell, meaning in known.items()
        ):
            self._recoded.add(heading)
        if as_labels:
            return np.array([known[cell] for cell in cells], dtype=float)
        self._numeric.add(heading)
        if heading in self._recoded:
            odd = next((cell for cell in cells if spelling(cell) not in self.meanings), cells[0])
            raise self.table.problem(
                rows[cells.index(odd)],
                f"“{clean_cell(odd)[:40]}” in “{heading}” is unlike the column's other cells. Give "
                "either the truth's two values or scores, in every row.",
            )
        if self._numbers.mark == "," and not any(mark in "".join(cells) for mark in "._nN"):
            with suppress(ValueError):
                return np.array([float(cell.replace(",", ".")) for cell in cells])
        return self._numbers.column(heading, rows, cells)

    def could_read(self, cell: str) -> bool:
        with suppress(InputError):
            return spelling(cell) in self.meanings or self._numbers.cell("", 0, cell) is not None
        return False


def read_cases(name: str, data: bytes, step: ModelChoice, naming: Naming) -> Shortlist:
    facts = facts_of(step, naming)
    try:
        table = open_table(name, data, [fact.wanted for fact in facts if fact.needed])
    except InputError as error:
        options = listed([f"--{fact.role}" for fact in facts if fact.needed])
        remedy = f" Name other columns with {options}." * ("no column is called" in str(error))
        raise InputError(f"{error}{remedy}") from error
    headings = [clean_cell(table.header[1][place]) for place in table.kept]
    described = [
        _FactColumn(table, fact, place, headings[place])
        for fact in facts
        if fact.needed and (place := fact.place_among(name, headings)) is not None
    ]
    if len({column.place for column in described}) < len(described):
        raise InputError(f"{name}: one column is named for two purposes. Give each its own.")
    sample = [cells for _, cells in islice(table.rows(), SAMPLED_ROWS)]
    if not sample:
        raise InputError(f"{name}: there are no rows under the header. Add one for each case.")
    meanings = _prediction_words(described[0], sample)
    places, skipped = _model_places(table, headings, sample, described, meanings, step, naming)

    reader, remaining = _ModelColumns(table, places, meanings), table.rows()
    buffers = {place: bytearray() for place in places}
    while chunk := list(islice(remaining, CHUNK_ROWS)):
        rows, cells = zip(*chunk, strict=True)
        columns = list(zip(*cells, strict=True))
        for column in described:
            column.extend(rows, columns[column.place])
        for place, buffer in buffers.items():
            buffer.extend(reader.read(headings[place], rows, columns[place]).tobytes())
    models = {headings[place]: np.frombuffer(buffer) for place, buffer in buffers.items()}
    if not naming.models:
        for heading in [one for one in models if _counts_rows(one, models[one])]:
            skipped.append(f"“{heading}” (it numbers the rows)")
            del models[heading]
        _refuse_doubtful(name, models)
    if not models:
        left_out = f" Left out: {listed(skipped)}." * bool(skipped)
        raise InputError(
            f"{name}: no column holds a model's predictions or scores. Add one for each model, "
            f"or name them with --models.{left_out}"
        )
    reading = [column.reading() for column in described]
    reading += [f"Left out: {listed(skipped)}."] * bool(skipped)
    return shortlist_of(name, models, [one.values() for one in described], step, reading)


def _prediction_words(truth: _FactColumn, sample: Sequence[Sequence[str]]) -> dict[str, bool]:
    """Where the truth has words of its own, predictions use those."""
    usual = truth.fact.meanings("")
    yes = spelling(truth.fact.given_yes)
    if not yes:
        return usual
    own = {spelling(cells[truth.place]): False for cells in sample} | {yes: True}
    return {word: meaning for word, meaning in (usual | own).items() if word not in MISSING}


def _model_places(
    table: Table,
    headings: Sequence[str],
    sample: Sequence[Sequence[str]],
    described: Sequence[_FactColumn],
    meanings: Mapping[str, bool],
    step: ModelChoice,
    naming: Naming,
) -> tuple[list[int], list[str]]:
    """The columns that may be models, and why each other one is not."""
    named, ignored = (
        places_of(table.name, one, headings) for one in (naming.models, naming.ignore)
    )
    taken = {column.place for column in described}
    if clash := named & (taken | ignored):
        raise InputError(
            f"{table.name}: “{headings[min(clash)]}” cannot also be a model. Take it out of --models."
        )
    about_cases = {heading for fact in facts_of(step, naming) for heading in fact.headings}
    probe = _ModelColumns(table, [], meanings)
    places, skipped = [], []
    for place, heading in enumerate(headings):
        if place in taken:
            continue
        cells = [row[place] for row in sample if spelling(row[place]) not in MISSING][:50]
        if named or place in ignored:
            reason = "" if place in named else "as asked"
        elif names_an_id(heading, step):
            reason = "an id"
        elif plain_name(heading) in about_cases:
            reason = "it describes the cases"
        elif names_a_model(heading) or any(map(probe.could_read, cells)):
            reason = ""
        else:
            reason = "text" if cells else "empty"
        if reason:
            skipped.append(f"“{heading}” ({reason})")
        else:
            places.append(place)
    if len(places) > MAX_MODELS:
        raise InputError(
            f"{table.name}: there are {len(places)} model columns, and at most {MAX_MODELS} can be "
            "ranked. Name some with --models."
        )
    return places, skipped


def _counts_rows(heading: str, values: Floats) -> bool:
    return len(values) > 2 and not names_a_model(heading) and bool((np.diff(values) == 1).all())


def _refuse_doubtful(name: str, models: Mapping[str, Floats]) -> None:
    """An age or a salary would pass for a score, unless its name or its range has to vouch for it."""
    for heading, values in models.items():
        low, high = values.min(), values.max()
        like_logits = low < 0 < high and (values % 1).any()
        if not (names_a_model(heading) or like_logits or 0 <= low <= high <= 1):
            raise InputError(
                f"{name}: “{heading}” runs from {low:g} to {high:g}, so it may not be a model's "
                "scores. List the models with --models, or leave it out with --ignore."
            )


def shortlist_of(
    name: str,
    models: Mapping[str, Floats],
    facts: Sequence[Booleans],
    step: ModelChoice,
    reading: Sequence[str] = (),
) -> Shortlist:
    """`facts` are the truth, the group and, where it is needed, the qualification."""
    truth, protected = facts[:2]
    candidates = measure_models(models, *facts)
    if all(one.undefined(step.metrics) for one in candidates):
        undefined = listed([words(metric) for metric in candidates[0].undefined(step.metrics)])
        raise InputError(
            f"{name}: no model can be ranked, because a metric divides by zero for each: {undefined} "
            f"for “{candidates[0].label}”. Both groups need cases that are, and are predicted, "
            f"“{step.outcome.positive}”."
        )
    kinds, cautions = [], []
    for model, values in models.items():
        if is_yes_or_no(values).all():
            kinds.append(f"“{model}” is a model's predictions.")
        else:
            cuts = counted(sum(one.model == model for one in candidates), "threshold")
            kinds.append(f"“{model}” is a model's scores, tried at {cuts}.")
        if values[truth].mean() < values[~truth].mean():
            cautions.append(
                f"“{model}” does worse than chance. Check that higher values mean “{step.outcome.positive}”."
            )
        elif (values == truth).all():
            cautions.append(f"“{model}” equals the truth in every case. Check that it is a model.")
    for group, members in ((step.group.protected, protected), (step.group.reference, ~protected)):
        if (count := int((truth & members).sum())) < FEW_CASES:
            cautions.append(
                f"The table has only {counted(count, 'case')} both “{group}” and “{step.outcome.positive}”, "
                "so its metrics are rough. The intervals do not allow for that."
            )
    return Shortlist(
        source=PurePath(name).name,
        cases=len(truth),
        reading=[*reading, *kinds],
        cautions=cautions,
        candidates=candidates,
    )
