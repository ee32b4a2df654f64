"""A table on its way out, and its entries in the codebook."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from weighin.steps.base import Column
from weighin.tables.writer import csv_chunks

CODEBOOK = "codebook.csv"
CODEBOOK_HEADER = ["file", "column", "wording", "type", "codes", "table"]


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


class Tidy(NamedTuple):
    name: str
    columns: Sequence[Column]
    rows: Iterable[Sequence[Any]]

    @property
    def header(self) -> list[str]:
        return [column.name for column in self.columns]

    def as_csv(self) -> tuple[str, Iterator[bytes]]:
        return f"{self.name}.csv", csv_chunks(self.header, self.rows)

    def described(self, file: str) -> list[list[str | None]]:
        return [
            [file, name, wording, kind, as_json(dict(codes)) if codes else None, self.name]
            for name, wording, kind, codes in self.columns
        ]
