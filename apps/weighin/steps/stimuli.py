"""Reads the table of texts that participants label, with each system's verdicts and highlights."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

from weighin.errors import InputError
from weighin.science.arrays import natural_order
from weighin.science.tasks import shuffled
from weighin.science.words import Span, clean, find_word, mark_words, split_words, text_id
from weighin.steps.highlights import Highlights, direction, infer_favoured, parse_highlights
from weighin.steps.spec import Spec
from weighin.tables.reader import FORMULA_ERRORS, GAPS, Table, clean_id, open_table, plain_name

TEXT_COLUMNS = ("text", "tweet", "post", "sentence", "message", "content")
HIGHLIGHT_COLUMNS = (
    "highlights",
    "faithful",
    "highlighted_words",
    "words",
    "tokens",
    "weights",
    "word_weights",
    "explanation",
)
MAX_TEXT_LENGTH = 5000
MAX_ROWS = 20_000
MAX_SUBSET_SIZE = 200
MAX_HIGHLIGHTS = 100


class Verdict(Spec):
    prediction: str
    faithful: list[Span]
    placebic: list[Span]


class Item(Spec):
    id: str
    text: str
    truth: str
    verdicts: dict[str, Verdict]
    """By system."""


class StimulusSet(Spec):
    file: str
    source: str
    """Where the texts came from, for the dashboard and the report."""
    subsets: dict[str, list[Item]]
    systems: list[str]
    explained: bool


def read_stimuli(
    name: str, data: bytes, labels: Sequence[str], words: int, favoured: str | None
) -> StimulusSet:
    """`words` is how many to highlight where the table gives weights."""
    table = open_table(
        name, data, [TEXT_COLUMNS, ("truth", "label", "true_label"), ("prediction", "predicted")]
    )
    rows = _rows(table, labels)
    _check_subsets(table, rows)
    columns = [column for column in HIGHLIGHT_COLUMNS if column in rows[0][1]][:2]
    columns = columns if columns[1:] in (["weights"], ["word_weights"]) else columns[:1]
    parsed = [_parse(table, row, record, *columns) for row, record in rows]
    weighted: dict[str, list[tuple[dict[str, float], str]]] = defaultdict(list)
    for found, (_, record) in zip(parsed, rows, strict=True):
        if isinstance(found, dict):
            weighted[record["system"]].append((found, record["prediction"]))
    favours = {system: favoured or infer_favoured(own, labels) for system, own in weighted.items()}

    subsets: dict[str, dict[str, Item]] = {}
    for (row, record), given in zip(rows, parsed, strict=True):
        text, system = clean(record["text"]), record["system"]
        chosen = _in_the_text(table, row, record, given)
        if isinstance(given, dict):
            sign = direction(favours[system], record["prediction"])
            ranked = sorted((-sign * given[word], word) for word in chosen if split_words(word))
            chosen = [word for against, word in ranked if against < 0][:words]
        faithful = _marked(table, row, text, chosen)
        # As many words as the faithful explanation has, so that their number gives nothing away.
        count = len({word for start, end in faithful for word in split_words(text[start:end])})
        drawn = shuffled(list(dict.fromkeys(split_words(text))), Random(text))[:count]
        placebic = _marked(
            table,
            row,
            text,
            _in_the_text(table, row, record, _parse(table, row, record, "placebic")) or drawn,
        )
        items = subsets.setdefault(record.get("subset", ""), {})
        key = record.get("item") or text_id(text)
        item = items.setdefault(key, Item(id=key, text=text, truth=record["truth"], verdicts={}))
        if system in item.verdicts or (item.text, item.truth) != (text, record["truth"]):
            raise table.problem(
                row,
                "an earlier row has this item. Remove one, or tell them apart in “system” or “item”.",
            )
        item.verdicts[system] = Verdict(
            prediction=record["prediction"], faithful=faithful, placebic=placebic
        )

    systems = sorted(
        {
            system
            for items in subsets.values()
            for item in items.values()
            for system in item.verdicts
        }
    )
    for items in subsets.values():
        if len(items) > MAX_SUBSET_SIZE:
            raise InputError(
                f"{name}: one person would label {len(items)} texts. Add a “subset” column, "
                f"with up to {MAX_SUBSET_SIZE} in each."
            )
        for item in items.values():
            if lacking := [system for system in systems if system not in item.verdicts]:
                raise InputError(
                    f"{name}: “{item.text[:40]}” has no row for the system “{lacking[0]}”. Add one."
                )
    marks = [
        verdict.faithful
        for items in subsets.values()
        for item in items.values()
        for verdict in item.verdicts.values()
    ]
    return StimulusSet(
        file=name,
        source=" ".join(sorted({record.get("source", "") for _, record in rows})).strip()
        or f"The table {name}.",
        subsets={
            key: [subsets[key][item] for item in natural_order(subsets[key])]
            for key in natural_order(subsets)
        },
        systems=systems,
        explained=2 * sum(map(bool, marks)) >= len(marks),
    )


def _rows(table: Table, labels: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    spelt = {plain_name(clean_id(label)): label for label in labels}
    rows = []
    for row, typed in table.records():
        record = {plain_name(column): cell for column, cell in typed.items()}
        for column in ("item", "subset", "system", "source"):
            cell = record.get(column, "")
            record[column] = "" if cell in GAPS else table.id_in(row, column, cell)
        record["system"] = plain_name(record["system"])
        for column in ("truth", "prediction"):
            if (label := plain_name(clean_id(record[column]))) not in spelt:
                raise table.problem(
                    row,
                    f"“{record[column][:40]}” in “{column}” is not one of this step's "
                    f"labels. Use {labels[0]} or {labels[1]}, or change “labels”.",
                )
            record[column] = spelt[label]
        if record["text"] and record["text"] in GAPS | FORMULA_ERRORS:
            raise table.problem(row, f"“{record['text']}” stands where a text should. Put it back.")
        if len(record["text"]) > MAX_TEXT_LENGTH or not clean(record["text"]):
            raise table.problem(
                row,
                f"give a text of up to {MAX_TEXT_LENGTH:,} characters, with more than links and handles.",
            )
        rows.append((row, record))
        if len(rows) > MAX_ROWS:
            raise table.problem(row, f"there are over {MAX_ROWS:,} rows. Keep the ones you need.")
    if not rows:
        raise InputError(f"{table.name}: there are no rows under the header. Add one per text.")
    return rows


def _check_subsets(table: Table, rows: Sequence[tuple[int, dict[str, str]]]) -> None:
    """A gap would make a subset of its own, and someone would be given only that."""
    gaps = [row for row, record in rows if not record["subset"]]
    if 0 < len(gaps) < len(rows):
        raise table.problem(gaps[0], "“subset” is empty. Fill it in on every row, or on none.")


def _parse(
    table: Table, row: int, record: dict[str, str], column: str = "", weights: str = ""
) -> Highlights:
    try:
        return parse_highlights(record.get(column, ""), record.get(weights, ""))
    except ValueError as error:
        raise table.problem(
            row, f"“{column}” cannot be read: {error}. Write words, or word:0.3."
        ) from error


def _marked(table: Table, row: int, text: str, words: Sequence[str]) -> list[Span]:
    if len(words) > MAX_HIGHLIGHTS:
        raise table.problem(row, f"over {MAX_HIGHLIGHTS} words are to be highlighted. Keep fewer.")
    return mark_words(text, words)


def _in_the_text(table: Table, row: int, record: dict[str, str], words: Highlights) -> list[str]:
    """Passes over punctuation and what cleaning removed, such as a handle. Any other stray is an error."""
    text, kept = clean(record["text"]), []
    present = set(split_words(text))
    for word in dict.fromkeys(words):
        # SHAP lists every word, and searching the text for each would take quadratic time.
        if word in present:
            kept.append(word)
            continue
        whole, removed = (
            find_word(source, word, within_words=False) for source in (text, record["text"])
        )
        if whole or (not removed and find_word(text, word)):
            kept.append(word)
        elif split_words(word) and not find_word(record["text"], word):
            raise table.problem(
                row, f"“{word[:40]}” is to be highlighted but is not in the text. Correct it."
            )
    return kept
