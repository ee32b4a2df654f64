"""Reads a table of labelled texts, or fetches the Davidson corpus."""

from collections import Counter
from dataclasses import dataclass
from hashlib import sha256
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen

from django.conf import settings

from weighin.errors import InputError
from weighin.science.words import clean
from weighin.steps.stimuli import MAX_TEXT_LENGTH, TEXT_COLUMNS
from weighin.tables.reader import (
    FORMULA_ERRORS,
    GAPS,
    MISSING,
    clean_id,
    open_table,
    plain_name,
    usual_spellings,
)

DAVIDSON = "davidson"
DAVIDSON_URL = (
    "https://raw.githubusercontent.com/t-davidson/hate-speech-and-offensive-language/"
    "cb50f7e9eb855a99abc51423bf40df0e26d6fe30/data/labeled_data.csv"
)
DAVIDSON_SHA256 = "fcb8bc7c68120ae4af04a5b9acd58585513ede11e1548ebf36a5c2040b6f6281"
DAVIDSON_CREDIT = (
    "Tweets labelled by crowd workers for Davidson, Warmsley, Macy and Weber (2017), MIT licence."
)
DAVIDSON_LABELS = HARMLESS, OFFENSIVE = "not offensive", "offensive"
DAVIDSON_COLUMNS = {"count", "hate_speech", "offensive_language", "neither"}
LABEL_COLUMNS = ("label", "class", "category", "truth", "target")
MAX_DOWNLOAD_BYTES = 10_000_000
MAX_CORPUS_BYTES = 100_000_000


@dataclass(frozen=True)
class Corpus:
    source: str
    texts: list[str]
    labels: list[bool]
    names: tuple[str, str]
    """What false and true stand for."""


def fetch_davidson() -> bytes:
    cached = Path(settings.DATA_DIR, "davidson.csv")
    if cached.exists() and sha256(kept := cached.read_bytes()).hexdigest() == DAVIDSON_SHA256:
        return kept
    url = settings.DAVIDSON_MIRROR or DAVIDSON_URL
    try:
        with urlopen(url, timeout=30) as response:
            data = response.read(MAX_DOWNLOAD_BYTES)
    except (OSError, ValueError, HTTPException) as error:
        raise InputError(
            f"{url} could not be downloaded: {error}. Fetch it yourself and give the file as the corpus."
        ) from error
    if sha256(data).hexdigest() != DAVIDSON_SHA256:
        raise InputError(
            f"{url} is not the expected corpus: its SHA-256 differs. Nothing was built from it."
        )
    cached.write_bytes(data)
    return bytes(data)


def read_corpus(
    name: str, data: bytes, text_column: str = "", label_column: str = "", source: str = ""
) -> Corpus:
    text_names = (plain_name(text_column),) if text_column else TEXT_COLUMNS
    label_names = (plain_name(label_column),) if label_column else LABEL_COLUMNS
    table, text_key, label_key = (
        open_table(name, data, [text_names, label_names]),
        text_names[0],
        label_names[0],
    )
    is_davidson = set(table.columns) >= DAVIDSON_COLUMNS
    texts, labels = [], []
    for row, record in table.records():
        if record[text_key] in GAPS or record[text_key] in FORMULA_ERRORS:
            continue
        record[label_key] = clean_id(record[label_key])
        label = _davidson_label(record, label_key) if is_davidson else record[label_key]
        if label is not None and label.casefold() in MISSING:
            raise table.problem(row, "there is no label. Add one, or remove the row.")
        if label and len(record[text_key]) <= MAX_TEXT_LENGTH:
            texts.append(clean(record[text_key]))
            labels.append(label)
    if not texts:
        raise InputError(f"{name}: no row has a text in “{text_key}”. Add the texts.")
    labels = usual_spellings(labels)
    counts = Counter(labels)
    if len(counts) != 2:
        found = (
            ", ".join(f"“{label[:30]}” ({count})" for label, count in counts.most_common(5))
            or "none"
        )
        raise InputError(
            f"{name}: there are {len(counts)} labels: {found}. Keep the rows of exactly "
            "two, or merge the labels into two."
        )
    first, second = sorted(counts, key=str.casefold)
    source = source or (DAVIDSON_CREDIT if is_davidson else f"Texts from {Path(name).name}.")
    return Corpus(source, texts, [label == second for label in labels], (first, second))


def _davidson_label(record: dict[str, str], key: str) -> str | None:
    """Harmless Tweets against those that every rater called offensive. Hate speech is left out."""
    if record[key] == "2":
        return HARMLESS
    return (
        OFFENSIVE
        if record[key] == "1"
        and clean_id(record["offensive_language"]) == clean_id(record["count"])
        else None
    )
