"""Copies a table's rows to and from JSON lines, a few at a time."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

from django.db import connection, connections, models
from django.db.models.functions import Cast

BATCH_ROWS = 500
BATCH_BYTES = 1_000_000
_AS_IN_JSON = (
    models.BooleanField,
    models.CharField,
    models.FloatField,
    models.IntegerField,
    models.JSONField,
    models.TextField,
)


def fields_of(model: type[models.Model]) -> dict[str, "models.Field[Any, Any]"]:
    return {
        str(field.column): field
        for field in model._meta.local_concrete_fields
        if not isinstance(field, models.GeneratedField)
    }


def _as_text(value: object) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def write_rows(model: type[models.Model], file: IO[bytes]) -> int:
    fields = fields_of(model).values()
    # JSON stays text: that is faster, and tells its null from the database's.
    columns = [
        Cast(field.attname, models.TextField())
        if isinstance(field, models.JSONField)
        else field.attname
        for field in fields
    ]
    holds_files = any(isinstance(field, models.BinaryField) for field in fields)
    rows = model._base_manager.order_by("pk").values_list(*columns)
    encode, count = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode, 0
    for row in rows.iterator(1 if holds_files else BATCH_ROWS):
        file.write(f"{encode(row)}\n".encode())
        count += 1
    return count


def _reader(field: "models.Field[Any, Any]") -> Callable[[Any], Any] | None:
    if isinstance(field, models.ForeignKey):
        return _reader(field.target_field)
    if isinstance(field, _AS_IN_JSON):
        return None
    parse = b64decode if isinstance(field, models.BinaryField) else field.to_python
    database = connections["default"]
    return lambda value: field.get_db_prep_save(parse(value), database)


def _batches(file: IO[bytes], most: int) -> Iterator[list[list[Any]]]:
    while lines := file.readlines(BATCH_BYTES):
        for start in range(0, len(lines), most):
            yield json.loads(b"[%b]" % b",".join(lines[start : start + most]))


def read_rows(model: type[models.Model], columns: Sequence[str], file: IO[bytes]) -> int:
    """In SQL, because saving a model would stamp it with the present time."""
    fields, quote = fields_of(model), connection.ops.quote_name
    readers = [(at, read) for at, name in enumerate(columns) if (read := _reader(fields[name]))]
    table, names = quote(model._meta.db_table), ", ".join(map(quote, columns))
    marks = f"({', '.join(['%s'] * len(columns))})"
    limit = connection.features.max_query_params
    count = 0
    with connection.cursor() as cursor:
        # A migration may have put rows there, and the backup has those too.
        cursor.execute(f"DELETE FROM {table}")
        for rows in _batches(file, limit // len(columns) if limit else BATCH_ROWS):
            for row in rows:
                for at, read in readers:
                    if row[at] is not None:
                        row[at] = read(row[at])
            cursor.execute(
                f"INSERT INTO {table} ({names}) VALUES {', '.join([marks] * len(rows))}",
                [value for row in rows for value in row],
            )
            count += len(rows)
    return count
